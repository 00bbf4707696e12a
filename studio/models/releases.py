"""Named states of a benchmark, which never change."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self
from uuid import uuid4

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Cast

from studio.models.accounts import User
from studio.models.benchmarks import (
    Benchmark,
    Question,
    QuestionRevision,
    QuestionSet,
    Status,
    TemplateRevision,
    tag_column,
)
from studio.models.routes import Route, route_to, url_of
from studio.models.rubrics import RubricRevision
from studio.scoring.question import QuestionContent
from studio.scoring.traits import Rubric


class FrozenReleases(models.Manager["Release"]):
    def get_queryset(self) -> models.QuerySet[Release]:
        return super().get_queryset().exclude(digest="")


class Release(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="releases")
    name = models.CharField(max_length=200)
    notes = models.TextField(blank=True)
    # The content hash. Until it has one, its rows are being written and it is hidden.
    digest = models.CharField(max_length=32, blank=True)
    rubric = models.ForeignKey(RubricRevision, models.CASCADE, null=True, related_name="+")
    # The revision of the benchmark's recorded responses. See `ResponseChange`.
    response_revision = models.PositiveIntegerField(db_default=0)
    questions = models.PositiveIntegerField(default=0)
    ready = models.PositiveIntegerField(default=0)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[FrozenReleases] = FrozenReleases()
    with_hidden: ClassVar[models.Manager[Release]] = models.Manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["benchmark", "name"], condition=~Q(digest=""), name="one_release_name"
            )
        ]

    def get_absolute_url(self) -> str:
        return url_of(self.route)

    @property
    def route(self) -> Route:
        return route_to("release", self.benchmark_id, self.id)


class ReleasedQuestion(models.Model):
    release = models.ForeignKey(Release, models.CASCADE, related_name="+", db_index=False)
    # These three outlive it, and a constraint on each would need an index of its own.
    question = models.ForeignKey(
        Question, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="released"
    )
    revision = models.ForeignKey(
        QuestionRevision, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    template_revision = models.ForeignKey(
        TemplateRevision,
        models.DO_NOTHING,
        null=True,
        db_constraint=False,
        db_index=False,
        related_name="+",
    )
    # What a run chooses its questions by.
    status = models.CharField(max_length=12, choices=Status)
    tags = models.TextField(blank=True)
    needs_judge = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["release", "question"], name="one_released_question")
        ]


class ReleasedSet(QuestionSet):
    """Questions as a release has them, deleted since or not.

    Of a question's own columns, only `id` and `key` are sure to be as they were.
    """

    @classmethod
    def of(cls, release: Release) -> Self:
        rows = cls(Question).filter(released__release=release)
        return rows.alias(
            frozen_status=F("released__status"),
            frozen_tags=F("released__tags"),
            frozen_needs_judge=F("released__needs_judge"),
        ).order_by("id")

    def tagged(self, tag: str) -> Self:
        return self.filter(frozen_tags__icontains=tag_column([tag]))

    def ready(self) -> Self:
        return self.filter(frozen_status=Status.READY)

    def needing_a_judge(self, needing: bool) -> Self:
        return self.filter(frozen_needs_judge=needing)

    def with_own_traits(self) -> Self:
        stored = F("released__revision__stored")
        return self.alias(stored=stored).filter(stored__has_key="traits")

    def with_revision_ids(self) -> Self:
        return self.annotate(
            revision_id=F("released__revision"),
            template_revision_id=F("released__template_revision"),
        )

    def column(self, name: str) -> F:
        frozen = {
            "status": "released__status",
            "tags": "released__tags",
            "template": "released__template_revision",
            "version": "released__revision__number",
        }
        return F(frozen.get(name, name))

    def contents(self, *columns: str) -> Iterator[Any]:
        stored = Cast("released__revision__stored", models.TextField())
        for *values, text in self.values_list(*map(self.column, columns), stored).iterator():
            yield *values, QuestionContent.model_validate_json(text)


# A release, or a benchmark as it is now.
Edition = Benchmark | Release


def benchmark_of(edition: Edition) -> Benchmark:
    return edition.benchmark if isinstance(edition, Release) else edition


def questions_of(edition: Edition) -> QuestionSet:
    return ReleasedSet.of(edition) if isinstance(edition, Release) else edition.live_questions()


def rubric_revision_of(edition: Edition) -> RubricRevision | None:
    return edition.rubric if isinstance(edition, Release) else RubricRevision.latest_of(edition)


def rubric_in(edition: Edition) -> Rubric:
    revision = rubric_revision_of(edition)
    return revision.content if revision else Rubric()
