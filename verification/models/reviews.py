"""People's reviews of responses, and the queues that hand responses out."""

from django.db import models
from django.db.models import Q
from django.urls import reverse

from studio.models import User
from studio.models.labels import Opinion
from verification.models.calls import Response
from verification.models.pointers import pointer
from verification.models.runs import Run, Trial


class ReviewQueue(models.Model):
    class Kind(models.TextChoices):
        AUDIT = "audit", "Audit"
        TRIAGE = "triage", "Triage"

    run = models.ForeignKey(Run, models.CASCADE, related_name="queues")
    kind = models.CharField(max_length=12, choices=Kind)
    # What an audit was drawn from: each pairing's id, by its mark in verification.review.frames.
    frame = models.JSONField(default=dict)
    closed = models.BooleanField(default=False)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("queue", args=[self.run_id, self.pk])

    @property
    def is_audit(self) -> bool:
        return self.kind == self.Kind.AUDIT


class Turn(models.Model):
    """One person's look at one response in a queue."""

    class Seat(models.IntegerChoices):
        FIRST = 1
        SECOND = 2
        ADJUDICATOR = 3

    queue = models.ForeignKey(ReviewQueue, models.CASCADE, related_name="turns", db_index=False)
    trial: Trial = pointer(Trial)
    seat = models.PositiveSmallIntegerField(choices=Seat)
    # An audit's order is random, so that the part done so far is a random sample too.
    position = models.PositiveIntegerField()
    # Why triage chose it, as keys of verification.review.triage.SIGNALS apart by spaces.
    signals = models.TextField(blank=True)
    done = models.BooleanField(default=False)
    # Someone has answered or skipped it. This is never taken back.
    reached = models.BooleanField(default=False)
    holder = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    held_at = models.DateTimeField(null=True)
    skipped_by = models.ManyToManyField(User, related_name="+")
    # The users with a current verdict on its response, wherever they gave it.
    reviewed_by = models.ManyToManyField(User, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "queue", "seat"], name="one_turn")]
        indexes = [
            models.Index(fields=["queue", "position"], name="queue_order"),
            models.Index(fields=["queue", "position"], condition=Q(done=False), name="open_turns"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("turn", args=[self.queue.run_id, self.queue_id, self.pk])

    @property
    def is_adjudication(self) -> bool:
        return self.seat == self.Seat.ADJUDICATOR


class Review(Opinion):
    """A change or a withdrawal is a new row, which `replaces` the old one."""

    class Kind(models.TextChoices):
        AUDIT = "audit", "Audit"
        TRIAGE = "triage", "Triage"
        DIRECT = "direct", "Review"
        ADJUDICATION = "adjudication", "Adjudication"

    class Cause(models.TextChoices):
        MISREAD = "misread", "The judge misread"
        TOO_STRICT = "too_strict", "The template is too strict"
        TOO_LOOSE = "too_loose", "The template is too loose"
        WRONG_REFERENCE = "wrong_reference", "The reference is wrong"
        AMBIGUOUS = "ambiguous", "The question is ambiguous"

    response: Response = pointer(Response, indexed=True)
    # The response's key, by which a run's trials are indexed.
    key = models.CharField(max_length=32)
    kind = models.CharField(max_length=12, choices=Kind)
    turn = models.ForeignKey(Turn, models.SET_NULL, null=True, related_name="reviews")
    replaces = models.OneToOneField(
        "self", models.DO_NOTHING, null=True, db_constraint=False, related_name="replacement"
    )
    # The verdict was given before this person was shown the judge's.
    blind = models.BooleanField(default=False)
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    # By field name: what the response really states, or None for nothing.
    corrections = models.JSONField(default=dict)
    note = models.TextField(blank=True)
