"""Benchmarks, and the questions and templates in them.

A question or template row says what is current. Its content is in numbered revisions, which never
change, and `version` is the number of the latest.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self
from uuid import uuid4

from django.db import models
from django.db.models import Exists, F, Func, OuterRef, Q, Subquery, Value
from django.db.models.functions import Cast, Length, Lower, Trim
from django.urls import reverse

from studio.models.accounts import Membership, User, Workspace
from studio.models.fields import OrderedJSONField
from studio.models.routes import Route, route_to, url_of
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent


class Status(models.TextChoices):
    DRAFT = "draft", "Draft"
    IN_REVIEW = "in_review", "In review"
    READY = "ready", "Ready"


class PublishedBenchmarks(models.Manager["Benchmark"]):
    def get_queryset(self) -> models.QuerySet[Benchmark]:
        return super().get_queryset().filter(importing=False)


class Benchmark(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="benchmarks")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    # Hidden while an import writes it, or a purge deletes it, in batches.
    importing = models.BooleanField(default=False)
    # The hash of the file and options that made it. Any edit clears this.
    source_digest = models.CharField(max_length=32, blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    archived = models.BooleanField(default=False)
    # Open to its named members and the workspace's owners only.
    restricted = models.BooleanField(default=False)
    # A question is ready only once someone other than its author has approved it.
    requires_approval = models.BooleanField(default=False)
    # Of a copy: the original, and the content hash of what was copied.
    origin = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    origin_digest = models.CharField(max_length=32, blank=True)

    objects: ClassVar[PublishedBenchmarks] = PublishedBenchmarks()
    with_hidden: ClassVar[models.Manager[Benchmark]] = models.Manager()

    def save(self, **options: Any) -> None:
        # Here, so that however a benchmark is made, there is no moment at which all can see it.
        starts_restricted = self._state.adding and self.workspace.restricts_new_benchmarks
        self.restricted |= starts_restricted
        super().save(**options)
        if starts_restricted:
            for maker in self.workspace.memberships.filter(user=self.created_by):
                self.named_members.create(membership=maker)

    def get_absolute_url(self) -> str:
        return reverse("benchmark", args=[self.id])

    def live_questions(self) -> QuestionSet:
        return QuestionSet(Question).filter(benchmark=self, deleted_at=None).order_by("id")


class NamedMember(models.Model):
    benchmark = models.ForeignKey(
        Benchmark, models.CASCADE, related_name="named_members", db_index=False
    )
    # Not the user, so that someone who is removed and later invited again is named in nothing.
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="named_in")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["benchmark", "membership"], name="one_named_member")
        ]


class Revision(models.Model):
    number = models.PositiveIntegerField()
    digest = models.CharField(max_length=32)
    stored = OrderedJSONField()
    created_by = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Template(models.Model):
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="templates")
    name = models.CharField(max_length=200, blank=True)
    version = models.PositiveIntegerField(default=0)
    needs_judge = models.BooleanField(default=False)
    needs_embeddings = models.BooleanField(default=False)
    # The latest version that was approved along with any question.
    approved_version = models.PositiveIntegerField(db_default=0)

    @cached_property
    def revision(self) -> TemplateRevision:
        return TemplateRevision.objects.get(template=self, number=self.version)


class TemplateRevision(Revision):
    template = models.ForeignKey(Template, models.CASCADE, related_name="revisions", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["template", "number"], name="one_template_revision")
        ]

    @cached_property
    def content(self) -> TemplateContent:
        return TemplateContent.model_validate(self.stored)


def tag_column(tags: Iterable[str]) -> str:
    """Each tag between line breaks, so that a search for one never finds part of another."""
    lines = "\n".join(" ".join(tag.split()) for tag in tags)
    return f"\n{lines}\n" if lines else ""


def _sample(text: Any) -> list[Func]:
    """A text's length and middle: short enough to index, and rarely the same for two questions.

    The numbers are in the SQL, since SQLite uses no index for an expression with parameters.
    """
    middle = "LOWER(SUBSTR(TRIM(%(expressions)s), LENGTH(TRIM(%(expressions)s)) / 2, 20))"
    return [Length(Trim(text)), Func(text, template=middle, output_field=models.TextField())]


class QuestionSet(models.QuerySet["Question"]):
    def tagged(self, tag: str) -> Self:
        return self.filter(tags__icontains=tag_column([tag]))

    def ready(self) -> Self:
        return self.filter(status=Status.READY)

    def needing_a_judge(self, needing: bool) -> Self:
        judged = Q(template__needs_judge=True)
        return self.filter(judged if needing else ~judged)

    def column(self, name: str) -> F:
        """A release keeps some columns elsewhere."""
        return F(name)

    def worded(self, text: str) -> Self:
        """Those with this text, case and outer spaces aside, found through an index."""
        text = text.strip(" ")
        length, middle = _sample(F("text"))
        start = len(text) // 2 - 1
        return self.alias(length=length, middle=middle, whole=Lower(Trim("text"))).filter(
            length=len(text),
            middle=Lower(Value(text[max(start, 0) : start + 20])),
            whole=Lower(Value(text)),
        )

    def with_own_traits(self) -> Self:
        return self.filter(Exists(_latest_revision().filter(stored__has_key="traits")))

    def unbuilt(self) -> Self:
        """Those whose imported template needs rebuilding."""
        kept = _latest_revision().filter(stored__has_key="unbuilt")
        return self.filter(Exists(kept), template=None)

    def contents(self, *columns: str) -> Iterator[Any]:
        """For each question: the columns, then the content of its latest revision."""
        stored = Cast(Subquery(_latest_revision().values("stored")), models.TextField())
        for *values, text in self.values_list(*columns, stored).iterator():
            yield *values, QuestionContent.model_validate_json(text)

    def with_revision_ids(self) -> Self:
        template = TemplateRevision.objects.filter(
            template=OuterRef("template"), number=OuterRef("template__version")
        )
        return self.annotate(
            revision_id=Subquery(_latest_revision().values("id")),
            template_revision_id=Subquery(template.values("id")),
        )


def _latest_revision() -> models.QuerySet[QuestionRevision]:
    return QuestionRevision.objects.filter(question=OuterRef("pk"), number=OuterRef("version"))


def state_from(*numbers: object) -> str:
    """Of a question's version, and of its template's id and version."""
    return ":".join(str(number) for number in numbers if number is not None)


class Question(models.Model):
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="questions")
    # The id that users see: the one it was imported with.
    key = models.TextField()
    status = models.CharField(max_length=12, choices=Status, default=Status.DRAFT)
    # Keeps a draft by choice apart from other drafts while it is invalid: see `is_held`.
    held = models.BooleanField(db_default=False, default=False)
    template = models.ForeignKey(Template, models.RESTRICT, null=True, related_name="questions")
    version = models.PositiveIntegerField(default=0)
    # Copied from the latest revision, for lists and search.
    text = models.TextField()
    reference = models.TextField(blank=True)
    tags = models.TextField(blank=True)  # see `tag_column`
    deleted_at = models.DateTimeField(null=True)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    # Who last changed it. Requests for changes and new comment threads go to this user.
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    # Its last approval, or its state when approval became required, if it was ready then.
    approved_version = models.PositiveIntegerField(db_default=0)
    approved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["benchmark", "key"], condition=Q(deleted_at=None), name="one_question_key"
            )
        ]
        indexes = [
            models.Index(
                fields=["benchmark", "deleted_at", "status", "template"], name="question_counts"
            ),
            # Not led by the benchmark, or SQLite would scan questions in its scattered order.
            models.Index(*_sample(F("text")), "benchmark", name="question_wording"),
            models.Index(
                fields=["assignee", "benchmark"],
                condition=Q(assignee__isnull=False),
                name="question_assignees",
            ),
        ]

    def get_absolute_url(self) -> str:
        return url_of(self.route)

    @property
    def route(self) -> Route:
        return route_to("question", self.benchmark_id, self.pk)

    @property
    def state(self) -> str:
        """Differs after any edit to it or to its template."""
        template = self.template
        return state_from(self.version, template and template.pk, template and template.version)

    @property
    def tag_list(self) -> list[str]:
        return self.tags.split("\n")[1:-1]

    @cached_property
    def revision(self) -> QuestionRevision:
        return QuestionRevision.objects.get(question=self, number=self.version)


class QuestionRevision(Revision):
    question = models.ForeignKey(Question, models.CASCADE, related_name="revisions", db_index=False)
    # The template that the question had from then on, for its history.
    template = models.ForeignKey(
        Template,
        models.DO_NOTHING,
        null=True,
        db_constraint=False,
        db_index=False,
        related_name="+",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "number"], name="one_question_revision")
        ]

    @cached_property
    def content(self) -> QuestionContent:
        return QuestionContent.model_validate(self.stored)


class RecordedResponse(models.Model):
    """What a model said elsewhere. A set of these, by name, can stand in for a model in a run."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="+", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="recorded", db_index=False)
    model = models.TextField()
    text = models.TextField()
    # Whether people judged it right, if they judged it.
    verdict = models.BooleanField(null=True)
    # The question's, when this was recorded.
    version = models.PositiveIntegerField(db_default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "model"], name="one_recording")]
        indexes = [models.Index(fields=["benchmark", "model"], name="recorded_models")]
