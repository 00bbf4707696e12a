from datetime import datetime, timedelta
from functools import cached_property
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from studio.heartbeat import LAPSE_SECONDS
from studio.models import (
    Benchmark,
    Question,
    QuestionRevision,
    Release,
    RubricRevision,
    TemplateRevision,
    User,
)
from studio.models.routes import Route, route_to, url_of
from verification.judging.answering import AnswerSettings
from verification.judging.settings import JudgeSettings
from verification.models.connections import Connection
from verification.models.costs import CostBounds, compute_cost_bounds
from verification.models.pointers import pointer
from verification.models.presets import TraceFile
from verification.providers.endpoints import FUNCTION


class RunStatus(models.TextChoices):
    # While its trials are written, or purged.
    HIDDEN = "hidden", "Hidden"
    QUEUED = "queued", "Queued"
    RUNNING = "running", "Running"
    PAUSED = "paused", "Paused"
    CANCELLED = "cancelled", "Cancelled"
    FINISHED = "finished", "Finished"
    # Every trial was tried, and faults left some unscored.
    INCOMPLETE = "incomplete", "Incomplete"


ACTIVE = (RunStatus.QUEUED, RunStatus.RUNNING)


class Run(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="runs", db_index=False)
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=200, blank=True)
    status = models.CharField(max_length=12, choices=RunStatus, default=RunStatus.HIDDEN)
    # Why it is paused, or the outage that it is waiting out.
    reason = models.TextField(blank=True)
    settings = models.JSONField(default=dict)
    judging = models.JSONField(default=dict)
    rubric: RubricRevision | None = pointer(RubricRevision, null=True)
    # None if it ran the benchmark as it then was.
    release = models.ForeignKey(Release, models.CASCADE, null=True, related_name="runs")
    selection = models.JSONField(default=dict)
    questions = models.PositiveIntegerField(default=0)
    replicates = models.PositiveIntegerField(default=1)
    # How many questions it did not take, by cause.
    left_out = models.JSONField(default=dict)
    # How many of its questions were not ready, in a benchmark that required approval.
    unapproved_questions = models.PositiveIntegerField(db_default=0, default=0)
    reuses = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    reuses_application_responses = models.BooleanField(db_default=True, default=True)
    # A command drains it in its own process, so workers leave it alone.
    in_foreground = models.BooleanField(default=False)
    concurrency = models.PositiveIntegerField(null=True)
    max_cost = models.FloatField(null=True)
    time_limit = models.FloatField(null=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    # Since the last start or resume, and how many results there were by then.
    started_at = models.DateTimeField(default=timezone.now)
    results_at_start = models.PositiveIntegerField(default=0)
    ended_at = models.DateTimeField(null=True)
    archived = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["benchmark", "number"], name="one_run_number")
        ]
        indexes = [models.Index(fields=["status"], name="run_status")]

    def get_absolute_url(self) -> str:
        return url_of(self.route)

    @property
    def route(self) -> Route:
        return route_to("run", self.id)

    @property
    def title(self) -> str:
        return self.name or f"Run {self.number}"

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @cached_property
    def answer_settings(self) -> AnswerSettings:
        return AnswerSettings.model_validate(self.settings)

    @cached_property
    def judge_settings(self) -> JudgeSettings:
        return JudgeSettings.model_validate(self.judging)

    def has_live_lease(self) -> bool:
        return Lease.objects.filter(run=self, renewed_at__gt=_a_lease_ago()).exists()

    @cached_property
    def is_unattended(self) -> bool:
        """Active, though nothing has worked on it for a while."""
        return self.is_active and self.started_at < _a_lease_ago() and not self.has_live_lease()

    @property
    def effective_status(self) -> str:
        """Return `status`, or "paused" if the command that ran it was killed."""
        return RunStatus.PAUSED.value if self.in_foreground and self.is_unattended else self.status


class PurgedRun(models.Model):
    """What remains of a purged run, so that its number is not assigned again."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="purged_runs")
    number = models.PositiveIntegerField()
    # Of the run. From then on, imported labels could be compared with results.
    created_at = models.DateTimeField()


def _a_lease_ago() -> datetime:
    return timezone.now() - timedelta(seconds=LAPSE_SECONDS)


class RunModel(models.Model):
    """A model in one role in one run, and what it has used there."""

    class Role(models.TextChoices):
        ANSWERING = "answering", "Answering"
        JUDGE = "judge", "Judge"
        EMBEDDING = "embedding", "Embedding"

    # None once its run is purged, for as long as other runs reuse its calls.
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="run_models")
    role = models.CharField(max_length=12, choices=Role)
    name = models.TextField()
    # The name, with whatever tells it from another of that name in this run.
    label = models.TextField()
    # The id that a preset gave it, or the name that it was saved under.
    alias = models.TextField(blank=True)
    # With these, it answers from them, not from the benchmark's recorded responses.
    traces = models.ForeignKey(TraceFile, models.SET_NULL, null=True, related_name="+")
    # None for recorded responses.
    connection = models.ForeignKey(Connection, models.RESTRICT, null=True, related_name="+")
    # For recorded responses: the revision that it reads. See `ResponseChange`.
    response_revision = models.PositiveIntegerField(db_default=0, default=0)
    # Of a function model's code. It is part of the call keys.
    function_hash = models.CharField(max_length=32, blank=True, db_default="", default="")
    # It is never called. Only the calls that the reused run stored are used.
    is_replay = models.BooleanField(db_default=False, default=False)
    settings = models.JSONField(default=dict)
    price = models.JSONField(null=True)
    adaptations = models.JSONField(default=list)
    calls = models.BigIntegerField(default=0)
    input_tokens = models.BigIntegerField(default=0)
    cached_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    cost = models.FloatField(default=0)
    # Replies that had no price or no token counts. With any, the cost is unknown.
    unpriced_calls = models.BigIntegerField(default=0)
    # Calls in flight, or that may have been billed and returned no token counts: the sum of
    # their reservations under a spending cap, and the number of those that had none.
    reserved_cost = models.FloatField(default=0, db_default=0)
    unreserved_calls = models.BigIntegerField(default=0, db_default=0)

    class Meta:
        ordering = ["id"]

    @property
    def is_function(self) -> bool:
        return self.connection is not None and self.connection.service is FUNCTION

    @property
    def has_own_prompts(self) -> bool:
        return self.is_function or bool(self.connection and self.connection.is_application)

    @property
    def cost_bounds(self) -> CostBounds:
        return compute_cost_bounds([self])

    @property
    def unreported_cost(self) -> float:
        """Return `reserved_cost` without the rounding error that released reservations leave."""
        return abs(round(self.reserved_cost, 8))


class Pairing(models.Model):
    """An answering model as one judge sees it: what a pass rate belongs to."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="pairings")
    answering = models.ForeignKey(RunModel, models.CASCADE, related_name="+")
    judge = models.ForeignKey(RunModel, models.CASCADE, null=True, related_name="+")
    # The verdict of most of the run's judges, in place of one judge's.
    majority = models.BooleanField(default=False)
    # Tells it from the run's other pairings.
    label = models.TextField()
    # With replicates: see `Standing.clusters`, which keeps them here once the run has ended.
    clusters = models.JSONField(default=list)

    class Meta:
        ordering = ["id"]

    @property
    def judge_name(self) -> str:
        if self.judge:
            return self.judge.label
        return "Majority of the judges" if self.majority else "Patterns"

    @property
    def judge_label(self) -> str | None:
        return "majority" if self.majority else self.judge.label if self.judge else None


class Lease(models.Model):
    """One drain's claim on the trials that carry its id. It lapses unless it is renewed."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    renewed_at = models.DateTimeField(default=timezone.now)


class Trial(models.Model):
    """One question, asked of one answering model once."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="trials", db_index=False)
    question: Question = pointer(Question)
    question_revision: QuestionRevision = pointer(QuestionRevision)
    template_revision: TemplateRevision | None = pointer(TemplateRevision, null=True)
    answering: RunModel = pointer(RunModel)
    replicate = models.PositiveIntegerField()
    open = models.BooleanField(default=True)
    lease = models.BigIntegerField(null=True)
    response = pointer("verification.Response", null=True)
    # The response's key, by which a run that reuses this one finds it.
    key = models.CharField(max_length=32, null=True)  # noqa: DJ001 - NULL keeps it out of the index

    class Meta:
        indexes = [
            models.Index(fields=["run", "id"], name="trials_in_order"),
            models.Index(fields=["run", "lease", "id"], condition=Q(open=True), name="open_trials"),
            models.Index(fields=["run", "key"], condition=Q(key__isnull=False), name="trial_keys"),
            models.Index(fields=["run", "question"], name="trial_questions"),
        ]
