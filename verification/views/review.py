"""A run's Review tab, and the reviews on a result's page."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from studio import access as workspace_access
from studio.errors import InputError
from studio.forms import pins
from studio.models import Role, User
from studio.views.pages import go_to, is_partial, page, query, to_change
from verification import access
from verification.bench.responses import adopt_judgements
from verification.forms.review import DetailsForm, QueueForm
from verification.models import Result, Review, ReviewQueue, Run, Trial
from verification.reports import reviews
from verification.reports.differences import Differences
from verification.reports.explanation import Explanation
from verification.reports.standings import standings_of
from verification.reports.trust import Trust
from verification.review import queues, recording
from verification.review.verdicts import reviews_of
from verification.views.run_pages import run_page

TRIAL_PARTS = ("question", "question_revision", "template_revision", "answering", "response")


def overview(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access.run(request.user, run_id, to_change(request, Role.REVIEWER))
    person, standings = workspace_access.member(request.user), standings_of(run)
    if request.headers.get("HX-Target") == "corrected":
        return run_page(request, "review/corrected.html", run, trust=Trust(run, standings))
    pairings, posted = [standing.pairing for standing in standings], request.POST.get("kind")
    forms = {
        kind: QueueForm(kind, pairings, request.POST if kind == posted else None)
        for kind in ReviewQueue.Kind.values
    }
    if (form := forms.get(posted or "")) and form.is_valid():
        try:
            return redirect(queues.start_queue(run, by=person, **form.options()))
        except InputError as error:
            form.add_error(None, str(error))
    workspace, trust = run.benchmark.workspace, Trust(run, standings)
    waiting = {w.queue.pk: w.responses for w in queues.waiting_for(person, workspace, run)}
    started = list(queues.with_progress(run.queues.order_by("-id")))
    return run_page(
        request,
        "review/overview.html",
        run,
        trust=trust,
        cards=[
            (form, [(queue, waiting.get(queue.pk)) for queue in started if queue.kind == kind])
            for kind, form in forms.items()
        ],
        differences=Differences(trust, query(request, "show"), query(request, "page")),
    )


@require_POST
def close(request: HttpRequest, run_id: UUID, queue_id: int) -> HttpResponse:
    queue = access.queue(request.user, run_id, queue_id, Role.REVIEWER)
    queues.set_closed(queue, "undo" not in request.POST)
    return redirect("review", run_id)


def _result(run: Run, result_id: int) -> Result:
    results = Result.objects.select_related(*(f"trial__{part}" for part in TRIAL_PARTS))
    found = get_object_or_404(results, id=result_id, trial__run=run)
    found.trial.run = run
    return found


def of_result(request: HttpRequest, run_id: UUID, result_id: int) -> HttpResponse:
    """The card on a result's page."""
    posts = request.method == "POST"
    run = access.run(request.user, run_id, to_change(request, Role.REVIEWER))
    person, result = workspace_access.member(request.user), _result(run, result_id)
    rows, form = Explanation(run, result).fields, None
    if posts:
        posted = DetailsForm(rows, None, request.POST)
        try:
            _record(result.trial, person, posted, request.POST.get("action", ""))
        except InputError as error:
            (form := posted).add_error(None, str(error))
    if posts and not is_partial(request):
        for problem in form.non_field_errors() if form else ():
            messages.error(request, str(problem))
        return redirect(result)
    context = said_of(result.trial, person)
    return page(
        request,
        "review/card.html",
        run.benchmark.workspace,
        run=run,
        result=result,
        is_saved=posts and form is None,
        form=form or DetailsForm(rows, context["own"], None),
        **context,
    )


def _record(trial: Trial, person: User, form: DetailsForm, action: str) -> None:
    form.require_valid()
    last_seen_id = form.cleaned_data["last_seen_id"]
    if action == "withdraw":
        recording.withdraw(trial, person, last_seen_id)
        return
    own = reviews_of(trial).own(person.pk)
    verdicts = {"pass": True, "fail": False, "save": own and own.passed}
    if (passed := verdicts.get(action)) is None:
        raise InputError("Say whether it passes.")
    details = form.cleaned_data["cause"], form.cleaned_data["note"], form.corrections()
    recording.review(trial, person, bool(passed), *details, "adjudicate" in form.data, last_seen_id)


def said_of(trial: Trial, person: User) -> dict[str, Any]:
    """For review/said.html."""
    people = reviews_of(trial)
    [entries], own = reviews.entries([people]), people.own(person.pk)
    rows = {entry.row.pk: entry.row for entry in entries if isinstance(entry.row, Review)}
    return {
        "people": people,
        "entries": [entry for entry in entries if entry.stands],
        "earlier": [entry for entry in entries if not entry.stands],
        "own": own and rows[own.id],
        "superseded": bool(entries) and reviews.is_superseded(trial),
        "may_adjudicate": recording.may_adjudicate(trial, people, person),
    }


@require_POST
def to_bench(request: HttpRequest, run_id: UUID, result_id: int) -> HttpResponse:
    """Opens the editor with the response on the bench, already read by the run's judge."""
    run = access.run(request.user, run_id, Role.CURATOR)
    trial = (result := _result(run, result_id)).trial
    person, why = workspace_access.member(request.user), Explanation(run, result)
    if "note" in request.POST and (own := reviews_of(trial).own(person.pk)):
        typed = request.POST.copy()  # What the reviewer had typed so far is kept.
        typed.setdefault("cause", own.cause)
        typed.pop("adjudicate", None)
        try:
            form = DetailsForm(why.fields, None, typed)
            _record(trial, person, form, "save")
        except InputError as error:
            messages.warning(request, f"Your verdict stands, without the details. {error}")
    if trial.response:
        adopt_judgements(run.benchmark, trial.response.pk)
        request.session[pins.RESPONSE] = {str(trial.question_id): why.text}
    return go_to(request, trial.question.get_absolute_url())


@require_POST
def pin(request: HttpRequest, run_id: UUID, result_id: int) -> HttpResponse:
    run = access.run(request.user, run_id, Role.CURATOR)
    result = _result(run, result_id)
    try:
        must_pass = recording.pin(result.trial, workspace_access.member(request.user))
        said = {"pinned": f"Pinned to the question as must {'pass' if must_pass else 'fail'}."}
    except InputError as error:
        said = {"refused": str(error)}
    return page(request, "review/fixes.html#pinned", run.benchmark.workspace, **said)
