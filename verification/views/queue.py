"""A queue, one response at a time. Each key is one request, which brings the next screen."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRedirect

from studio import access as workspace_access
from studio.errors import InputError
from studio.models import Role
from studio.views.pages import whole_or
from verification import access
from verification.forms.review import DetailsForm
from verification.models import Result, Review, ReviewQueue, Turn
from verification.reports.explanation import Explanation
from verification.review import queues, recording, turns
from verification.review.triage import SIGNALS
from verification.views.review import TRIAL_PARTS, said_of
from verification.views.run_pages import run_page


@never_cache
def take(request: HttpRequest, run_id: UUID, queue_id: int) -> HttpResponse:
    screen = _Screen(request, access.queue(request.user, run_id, queue_id, Role.REVIEWER))
    if request.method == "POST":
        turns.return_to_skipped(screen.queue, screen.person)
    return screen.next()


@never_cache
def turn(request: HttpRequest, run_id: UUID, queue_id: int, turn_id: int) -> HttpResponse:
    screen = _Screen(request, access.queue(request.user, run_id, queue_id, Role.REVIEWER))
    found = screen.load(turn_id)
    if request.method == "POST":
        return screen.act(found, request.POST.get("action", ""))
    # Only a response that one has answered can be opened by its address.
    return screen.show(found) if turns.answer_to(found, screen.person) else redirect(screen.queue)


class _Screen:
    def __init__(self, request: HttpRequest, queue: ReviewQueue) -> None:
        self.request, self.queue, self.run = request, queue, queue.run
        self.person = workspace_access.member(request.user)

    def load(self, turn_id: int) -> Turn:
        parts = (f"trial__{part}" for part in TRIAL_PARTS)
        found = get_object_or_404(self.queue.turns.select_related(*parts), id=turn_id)
        found.trial.run = self.run
        return found

    def act(self, turn: Turn, action: str) -> HttpResponse:
        if action in ("pass", "fail"):
            try:
                recording.answer(turn, self.person, action == "pass")
            except recording.StaleVerdictError as error:
                if turns.answer_to(turn, self.person):
                    return self.show(turn, warning=str(error))
                return self.next(warning=str(error))
            outcomes = set(turn.trial.results.values_list("outcome", flat=True)) - {"unscored"}
            return self.next() if outcomes <= {f"{action}ed"} else self.show(turn)
        if action == "skip":
            turns.skip(turn, self.person)
            return self.next(skipped=turn)
        if action == "undo":
            recording.undo(turn, self.person)
            return self.show(turn)
        return self._explain(turn, action) if action else self.next()

    def _explain(self, turn: Turn, action: str) -> HttpResponse:
        rows = Explanation(self.run, _results(turn, turns.answer_to(turn, self.person))[0]).fields
        form = DetailsForm(rows, None, self.request.POST)
        try:
            form.require_valid()
            cause = None if action in ("next", "stop") else action
            note = form.cleaned_data["note"]
            recording.explain(turn, self.person, cause, note, form.corrections())
        except InputError as error:
            form.add_error(None, str(error))
            return self.show(turn, form)
        if action == "stop":
            return HttpResponseClientRedirect(reverse("review", args=[self.run.id]))
        return self.next()

    def next(self, **context: Any) -> HttpResponse:
        if held := turns.next_turn(self.queue, self.person):
            return self.show(self.load(held.pk), **context)
        return self._draw(left_skipped=turns.count_skipped(self.queue, self.person), **context)

    def show(self, turn: Turn, form: DetailsForm | None = None, **context: Any) -> HttpResponse:
        trial, answer = turn.trial, turns.answer_to(turn, self.person)
        results = _results(turn, answer)
        why = Explanation(self.run, results[0])
        context |= {"turn": turn, "question": why.question, "text": why.text}
        if turn.is_adjudication or answer:
            context |= said_of(trial, self.person)
        # Until then, the template is given nothing that it could let slip.
        if answer or not self.queue.is_audit:
            signals = [SIGNALS[signal] for signal in turn.signals.split()]
            context |= {"why": why, "result": results[0], "results": results, "signals": signals}
        elif not why.question.reference:
            context["wanted"] = [(row.field.name, row.sentence) for row in why.fields]
        if answer:
            context["form"] = form or DetailsForm(why.fields, answer, None)
            context["differs"] = any(
                result.outcome == ("failed" if answer.passed else "passed") for result in results
            )
        return self._draw(answer=answer, causes=Review.Cause.choices, **context)

    def _draw(self, **context: Any) -> HttpResponse:
        if not context.get("answer"):
            context["last"] = turns.last_answer(self.queue, self.person)
        template = whole_or(self.request, "review/queue.html", "screen")
        progress = queues.with_progress(self.run.queues.all()).get(id=self.queue.pk)
        return run_page(self.request, template, self.run, queue=progress, **context)


def _results(turn: Turn, answer: Review | None) -> list[Result]:
    """The one to explain comes first: that of the judge who is most likely to have erred."""
    results = list(turn.trial.results.select_related("pairing__answering", "pairing__judge"))
    votes = Counter(result.outcome for result in results)
    given = answer and ("passed" if answer.passed else "failed")

    def rank(result: Result) -> tuple[object, ...]:
        is_one_judges = result.score is None, not result.pairing.judge
        is_doubted = result.outcome == given, not result.flags, votes[result.outcome]
        return *is_one_judges, *is_doubted, result.pairing_id

    return sorted(results, key=rank)
