"""Comment threads, and whom each comment waits for."""

import re
from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from studio import access
from studio.actions import activity
from studio.errors import InputError
from studio.models import Benchmark, Question, User, Workspace
from studio.text import quoted, storable
from verification.actions.control import visible_runs
from verification.models import Comment, Notice, Result, RunStatus, Thread
from verification.review.seats import find_trials_with_same_response

MAX_COMMENT = 10_000

Subject = Question | Result


def _place(subject: Subject) -> dict[str, int | None]:
    if isinstance(subject, Question):
        return {"question_id": subject.pk, "pairing_id": None}
    within = {"pairing_id": subject.pairing_id, "trial_id": subject.trial_id}
    return {"question_id": subject.trial.question_id, **within}


def threads_on(subject: Subject) -> QuerySet[Thread]:
    """A result has the threads on its response, from every run and under every judge."""
    if isinstance(subject, Question):
        threads = Thread.objects.filter(question=subject, pairing=None)
    else:
        trial = subject.trial
        threads = Thread.objects.filter(question=trial.question_id)
        runs = visible_runs().filter(id__in=threads.values("pairing__run"))
        threads = threads.filter(trial__in=[trial, *find_trials_with_same_response(trial, runs)])
    return threads.order_by("resolved", "id")


@transaction.atomic
def start_thread(subject: Subject, text: str, by: User) -> Thread:
    """One on a question waits for its author and its assignee too."""
    thread = Thread.objects.create(**_place(subject))
    told = (subject.author_id, subject.assignee_id) if isinstance(subject, Question) else ()
    _add(thread, text, by, told)
    return thread


@transaction.atomic
def reply(thread: Thread, text: str, by: User, resolved: bool = False) -> Comment:
    """Add a reply, and leave the thread `resolved` or open. Its notices are sent either way."""
    set_resolved(thread, resolved, by)
    return _add(thread, text, by, thread.comments.values_list("created_by", flat=True))


@transaction.atomic
def set_resolved(thread: Thread, resolved: bool, by: User) -> None:
    if Thread.objects.filter(id=thread.pk, resolved=not resolved).update(resolved=resolved):
        if resolved:
            Notice.objects.filter(comment__thread=thread).delete()
        _record(thread, "Resolved a thread" if resolved else "Reopened a thread", by)


def notices(person: User, workspace: Workspace) -> QuerySet[Notice]:
    visible = access.benchmarks(person, workspace).filter(archived=False)
    found = Notice.objects.filter(user=person, comment__thread__question__benchmark__in=visible)
    return found.exclude(comment__thread__pairing__run__status=RunStatus.HIDDEN).order_by("-id")


def named_in(text: str, people: Iterable[User]) -> set[int]:
    return {user_id for user_ids in _parse_mentions(text, people).values() for user_id in user_ids}


def find_unknown_mentions(text: str, benchmark: Benchmark) -> list[str]:
    """Return the mentions in `text` that match nobody who can see `benchmark`."""
    mentions = _parse_mentions(text, access.audience(benchmark))
    return [f"@{handle}" for handle, user_ids in mentions.items() if not user_ids]


def _parse_mentions(text: str, people: Iterable[User]) -> dict[str, set[int]]:
    """After an @: a name, a first name, or an address up to its @. The longest match counts."""
    handles: dict[str, set[int]] = {}
    for person in people:
        words = person.name.casefold().split()
        for handle in filter(None, (" ".join(words), *words[:1], person.email.partition("@")[0])):
            handles.setdefault(handle, set()).add(person.pk)
    either = "|".join([*map(re.escape, sorted(handles, key=len, reverse=True)), r"\w+"])
    found = re.findall(rf"(?<!\w)@({either})(?!\w)", " ".join(text.casefold().split()))
    return {handle: handles.get(handle, set()) for handle in found}


def _add(thread: Thread, text: str, by: User, told: Iterable[int | None]) -> Comment:
    if not 0 < len(text := storable(text).strip()) <= MAX_COMMENT:
        raise InputError(f"A comment needs 1 to {MAX_COMMENT:,} characters.")
    people = list(access.audience(thread.question.benchmark))
    waiting = (named_in(text, people) | set(told)) & {person.pk for person in people} - {by.pk}
    comment = thread.comments.create(text=text, created_by=by)
    Notice.objects.filter(comment__thread=thread, user__in=[by.pk, *waiting]).delete()
    Notice.objects.bulk_create(Notice(comment=comment, user_id=id_) for id_ in waiting)
    _record(thread, "Commented", by)
    return comment


def _record(thread: Thread, what: str, by: User) -> None:
    question, run = thread.question, thread.pairing.run_id if thread.pairing else None
    text = f"{what} on {'a result of ' * bool(run)}{quoted(question.text[:200], 60)}."
    activity.record(
        question.benchmark, activity.Kind.COMMENTS, text, by, route=thread.route, run_id=run
    )
