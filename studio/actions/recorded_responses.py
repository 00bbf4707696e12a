"""A benchmark's recorded responses as they were at any revision."""

from collections.abc import Collection
from itertools import batched
from typing import NamedTuple

from django.db.models import Exists, Max, OuterRef, QuerySet, Subquery

from studio import bulk
from studio.models import Benchmark, Label, RecordedResponse, Release, ResponseChange
from studio.models.releases import Edition


class RecordedText(NamedTuple):
    text: str
    # The question's version when the response was recorded.
    question_version: int


def get_response_revision(edition: Edition) -> int:
    if isinstance(edition, Release):
        return edition.response_revision
    changes = ResponseChange.objects.filter(benchmark=edition)
    return int(changes.aggregate(latest=Max("revision", default=0))["latest"])


def select_response_revision(edition: Edition, model: str) -> int:
    """Return the revision from which a new run of `edition` reads the responses of `model`.

    A model that was imported after a release can still be scored on it.
    """
    if isinstance(edition, Release):
        additions = _select_later_changes(edition.benchmark, edition.response_revision).filter(
            question=OuterRef("question"), model=model, previous_text=None
        )
        responses = RecordedResponse.objects.filter(benchmark=edition.benchmark, model=model)
        if not responses.filter(~Exists(additions)).exists():
            return get_response_revision(edition.benchmark)
    return get_response_revision(edition)


def load_responses(
    question_ids: Collection[int], revision: int, model: str | None = None
) -> dict[tuple[int, str], RecordedText]:
    """Return the responses at `revision`, by question id and model, in the order of import."""
    lookup = {"question__in": question_ids} | ({} if model is None else {"model": model})
    # Read first: whatever replaces a row after this query is then among the changes.
    rows = RecordedResponse.objects.filter(**lookup).order_by("id")
    responses = {
        (question, name): RecordedText(text, version)
        for question, name, text, version in rows.values_list(
            "question", "model", "text", "version"
        )
    }
    changes = ResponseChange.objects.filter(revision__gt=revision, **lookup).order_by("-revision")
    for change in changes:
        key = (change.question_id, change.model)
        if change.previous_text is None or change.previous_version is None:
            responses.pop(key, None)
        else:
            responses[key] = RecordedText(change.previous_text, change.previous_version)
    return responses


def find_replaced_responses(release: Release) -> list[tuple[RecordedResponse, RecordedText]]:
    """Return each response whose text differs from the release's, with the release's."""
    changes = _select_later_changes(release.benchmark, release.response_revision)
    replacements = changes.exclude(previous_text=None).values_list("question", flat=True)
    replaced = []
    for question_ids in batched(set(replacements), 5000):
        released = load_responses(question_ids, release.response_revision)
        for response in RecordedResponse.objects.filter(question__in=question_ids):
            original = released.get((response.question_id, response.model))
            if original and original.text != response.text:
                replaced.append((response, original))
    return replaced


def replace_responses(
    benchmark: Benchmark, replacements: list[tuple[RecordedResponse, RecordedText]]
) -> None:
    """Set the responses' texts as one new revision. The caller holds the benchmark's lock."""
    bulk.insert(
        ResponseChange,
        "question_id model previous_text previous_version",
        [(old.question_id, old.model, old.text, old.version) for old, _ in replacements],
        benchmark_id=benchmark.id,
        revision=get_response_revision(benchmark) + 1,
    )
    bulk.update(RecordedResponse, "text version", [(old.pk, *new) for old, new in replacements])
    labels = Label.objects.filter(
        question=OuterRef("question"),
        recorded_model=OuterRef("model"),
        recorded_text=OuterRef("text"),
    )
    latest_verdict = Subquery(labels.order_by("-id").values("passed")[:1])
    for ids in batched((old.pk for old, _ in replacements), 5000):
        RecordedResponse.objects.filter(id__in=ids).update(verdict=latest_verdict)


def _select_later_changes(benchmark: Benchmark, revision: int) -> QuerySet[ResponseChange]:
    return ResponseChange.objects.filter(benchmark=benchmark, revision__gt=revision)
