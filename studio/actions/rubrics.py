"""A benchmark's traits. Every change is a new revision."""

from collections.abc import Iterable

from django.db import transaction

from studio.actions import activity
from studio.actions.benchmarks import mark_edited
from studio.errors import InputError
from studio.models import Benchmark, RubricRevision, User
from studio.models.releases import rubric_in
from studio.scoring.traits import Rubric, Trait
from studio.text import digest, quoted


class RubricConflictError(Exception):
    """Someone else saved first."""

    def __init__(self, latest: RubricRevision | None) -> None:
        self.latest = latest


def save_rubric(
    benchmark: Benchmark, rubric: Rubric, by: User | None, based_on: int | None = None
) -> None:
    """`based_on` is the number of the revision that was edited, or 0 if there was none."""
    if added := _names(rubric.traits).keys() - _names(rubric_in(benchmark).traits).keys():
        for key, content in benchmark.live_questions().with_own_traits().contents("key"):
            if clash := added & (own := _names(content.traits)).keys():
                name = quoted(own[min(clash)])
                raise InputError(f"The question {quoted(key)} has its own trait called {name}.")
    stored = rubric.stored()
    with transaction.atomic():
        Benchmark.with_hidden.select_for_update().get(id=benchmark.id)
        latest = RubricRevision.latest_of(benchmark)
        number = latest.number if latest else 0
        if based_on not in (None, number):
            raise RubricConflictError(latest)
        if rubric != (latest.content if latest else Rubric()):
            RubricRevision.objects.create(
                benchmark=benchmark,
                number=number + 1,
                digest=digest(stored),
                stored=stored,
                created_by=by,
            )
            mark_edited(benchmark)
            activity.record(benchmark, activity.Kind.QUESTIONS, "Changed the rubric.", by)


def _names(traits: Iterable[Trait]) -> dict[str, str]:
    return {trait.name.casefold(): trait.name for trait in traits}
