"""Adds reviews. Nothing here changes or deletes one."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.utils import timezone
from pydantic import ValidationError

from studio.actions.questions import Edit, EditConflictError, edit_question
from studio.errors import InputError
from studio.forms import pins
from studio.models import Question, Role, User
from studio.scoring.base import UnreadableError
from studio.scoring.values import Expected, as_stored
from studio.text import quoted, storable
from verification.judging import confidence
from verification.models import Review, Trial, Turn
from verification.review import seats, turns
from verification.review.verdicts import Reviewed, reviews_of

MAX_NOTE = 5000


class StaleVerdictError(InputError):
    """The verdict came from a page that was rendered before a review that it would replace."""


def may_adjudicate(trial: Trial, people: Reviewed, person: User) -> bool:
    """A curator may also overrule an adjudication."""
    if person.roles.get(trial.run.benchmark.workspace_id, 0) >= Role.CURATOR:
        return len({said.passed for said in people.current}) > 1
    return people.is_disputed and not people.own(person.pk)


@transaction.atomic
def answer(turn: Turn, person: User, passed: bool) -> Review:
    """Store a repeated answer once, and never replace one. A late answer is still stored."""
    _lock(turn.trial)
    trial, kind = turn.trial, turn.queue.kind
    if own := turns.answer_to(turn, person):
        if own.passed != passed:
            raise StaleVerdictError("You have answered this already. To change it, undo it first.")
        return own
    if turn.is_adjudication:
        people = reviews_of(trial)
        if people.is_disputed and may_adjudicate(trial, people, person):
            kind = Review.Kind.ADJUDICATION
        elif people.own(person.pk):
            raise StaleVerdictError("That dispute was settled meanwhile. Your own review stands.")
        # Otherwise it was settled meanwhile, and this is one more opinion.
    seen = Review.objects.filter(response=trial.response_id, created_by=person)
    blind = turn.queue.is_audit and not seen.exists()
    return _add(trial, person, passed=passed, kind=kind, turn=turn, blind=blind)


@transaction.atomic
def review(
    trial: Trial,
    person: User,
    passed: bool,
    cause: str = "",
    note: str = "",
    corrections: Mapping[str, str] | None = None,
    adjudicate: bool = False,
    last_seen_id: int | None = None,
) -> Review:
    """A review outside a queue. It takes the place of the person's last on this response.

    `last_seen_id` is the response's latest review when the person's page was rendered.
    """
    _lock(trial)
    people = reviews_of(trial)
    details = _details(trial, cause, note, corrections) | {"passed": passed}
    own = people.own(person.pk)
    old = Review.objects.get(id=own.id) if own else None
    if old and (old.kind == Review.Kind.ADJUDICATION or not adjudicate):
        if old.passed != passed and old.cause == cause:
            details["cause"] = ""  # The form still held the cause of the other verdict.
        if _is_same(old, details):
            return old
    _require_fresh(people, person, last_seen_id, adjudicate)
    if adjudicate and not (own and own == people.adjudication):
        if not may_adjudicate(trial, people, person):
            raise InputError(
                "Only a disagreement is adjudicated, by a curator or by someone outside it."
            )
        return _add(trial, person, kind=Review.Kind.ADJUDICATION, **details)
    if old:
        return _replace(trial, old, **details)
    return _add(trial, person, kind=Review.Kind.DIRECT, **details)


def _require_fresh(
    people: Reviewed, person: User, last_seen_id: int | None, adjudicate: bool = False
) -> None:
    if last_seen_id is None:
        return
    if (own := people.own(person.pk)) and own.id > last_seen_id:
        raise StaleVerdictError(
            "Not saved: you reviewed this response elsewhere after this page was opened. "
            "That review is shown here. Send yours again to replace it."
        )
    if adjudicate and people.adjudication and people.adjudication.id > last_seen_id:
        raise StaleVerdictError("Not saved: someone has adjudicated this response meanwhile.")


@transaction.atomic
def explain(
    turn: Turn, person: User, cause: str | None, note: str, corrections: Mapping[str, str]
) -> Review:
    """Says why, once the person has answered. A cause of None leaves theirs as it is."""
    _lock(turn.trial)
    if not (own := turns.answer_to(turn, person)):
        raise InputError("Say whether it passes first.")
    details = _details(turn.trial, own.cause if cause is None else cause, note, corrections)
    return _replace(turn.trial, own, **details)


@transaction.atomic
def undo(turn: Turn, person: User) -> None:
    """Takes back the person's answer or skip."""
    _lock(turn.trial)
    if own := turns.answer_to(turn, person):
        _replace(turn.trial, own, passed=None)
    turns.take_back(turn, person)


@transaction.atomic
def withdraw(trial: Trial, person: User, last_seen_id: int | None = None) -> None:
    _lock(trial)
    people = reviews_of(trial)
    withdrawal_ids = [s.id for s in people.history if s.person_id == person.pk and s.passed is None]
    if last_seen_id is not None and max(withdrawal_ids, default=0) > last_seen_id:
        return  # A repeated request would also withdraw the opinion behind an adjudication.
    _require_fresh(people, person, last_seen_id)
    while own := reviews_of(trial).own(person.pk):
        _replace(trial, Review.objects.get(id=own.id), passed=None)
        if own.kind == Review.Kind.ADJUDICATION:
            return  # Their own opinion, if they gave one, stands again.


def pin(trial: Trial, person: User) -> bool:
    """Pins the response to its question with the person's verdict, and gives that."""
    if not (own := reviews_of(trial).own(person.pk)):
        raise InputError("Review the response first: it is pinned with your verdict.")
    question = Question.objects.select_related("template").get(id=trial.question_id)
    if question.deleted_at:
        raise InputError("The question is deleted. Restore it first.")
    text = confidence.read(trial.response.text, trial.run.answer_settings.confidence).text
    content = pins.pin(question.revision.content, text, bool(own.passed))
    template = question.template.revision.content if question.template else None
    try:
        edit_question(question, Edit(content, template, question.state), person)
    except EditConflictError:
        raise InputError("Someone has just edited the question. Pin it again.") from None
    return bool(own.passed)


def _lock(trial: Trial) -> None:
    """Queues come first, as they do for whoever hands out turns."""
    if trial.response is None or trial.response.fault:
        raise InputError("There is no response to review.")
    seats.lock_queues(trial.run.benchmark.workspace_id)
    list(Question.objects.select_for_update().filter(id=trial.question_id).values_list("id"))


def _details(
    trial: Trial, cause: str, note: str, corrections: Mapping[str, str] | None
) -> dict[str, Any]:
    if cause and cause not in Review.Cause.values:
        raise InputError(f"{quoted(cause)} is not one of the causes.")
    if len(note) > MAX_NOTE:
        raise InputError(f"A note can have at most {MAX_NOTE:,} characters.")
    values = {name: _value(trial, name, text) for name, text in (corrections or {}).items()}
    return {"cause": cause, "note": storable(note), "corrections": values}


def _value(trial: Trial, name: str, text: str) -> Expected | None:
    question, fields = trial.question_revision.content, {}
    if trial.template_revision:
        with suppress(ValidationError):
            template = trial.template_revision.content.for_question(question)
            fields = {field.name: field for field in template.fields}
    if not (field := fields.get(name)):
        raise InputError(f"There is no field called {quoted(name)}.")
    if not text.strip():
        return None
    try:
        return as_stored(field.parse_value(storable(text), question))
    except UnreadableError as error:
        raise InputError(f"{name}: {error}") from None


def _is_same(review: Review, values: Mapping[str, Any]) -> bool:
    return all(getattr(review, name) == value for name, value in values.items())


def _replace(trial: Trial, old: Review, **changes: Any) -> Review:
    if _is_same(old, changes):
        return old
    if changes.get("passed", old.passed) != old.passed:
        # The cause was that of the other verdict.
        changes = {"cause": ""} | changes | {"blind": False}
    kept = {n: getattr(old, n) for n in ("passed", "kind", "turn", "blind", "cause", "note")}
    values = kept | {"corrections": old.corrections} | changes
    return _add(trial, old.created_by, replaces=old, **values)


def _add(trial: Trial, person: User | None, **values: Any) -> Review:
    is_recorded = trial.answering.connection_id is None
    added = Review.objects.create(
        benchmark_id=trial.run.benchmark_id,
        question_id=trial.question_id,
        revision_id=trial.question_revision_id,
        response=trial.response,
        key=trial.key or "",
        recorded_model=trial.answering.name if is_recorded else "",
        recorded_text=trial.response.text if is_recorded else "",
        created_by=person,
        created_at=timezone.now(),
        **values,
    )
    if added.turn:
        Turn.objects.filter(id=added.turn.pk).update(reached=True)
    seats.sync_response(trial)
    return added
