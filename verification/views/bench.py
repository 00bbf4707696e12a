"""The editor's third pane. It reads the editor's posted draft, and never changes the question."""

import json
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from studio import access
from studio.errors import InputError
from studio.forms import pins
from studio.forms.editor import Editor
from studio.models import Benchmark, Question, Role
from studio.models.releases import rubric_in
from studio.views.editor import editor_url, stored
from studio.views.pages import page
from verification.bench import drafts, responses
from verification.bench.desk import CALL_SECONDS, Desk
from verification.bench.trying import Bench
from verification.forms.bench import BenchModels
from verification.judging.reasons import LABELS

_PAID = ("read", "ask", "draft")


@require_POST
def new(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    return _Pane(request, access.benchmark(request.user, benchmark_id, Role.CURATOR), None).draw()


@require_POST
def saved(request: HttpRequest, benchmark_id: UUID, question_id: int) -> HttpResponse:
    question = access.question(request.user, benchmark_id, question_id, Role.CURATOR)
    return _Pane(request, question.benchmark, question).draw()


class _Pane:
    def __init__(self, request: HttpRequest, benchmark: Benchmark, question: Question | None):
        self.request, self.benchmark, self.question = request, benchmark, question
        self.action, _, self.subject = request.POST.get("action", "open").partition(":")
        self.editor = Editor(request.POST.copy(), *stored(question), rubric_in(benchmark).traits)
        self.content = self.editor.edit().content
        self.form = BenchModels(benchmark, request.POST)
        self.text = pins.response_in(request.POST)
        self.context: dict[str, Any] = {}

    def draw(self) -> HttpResponse:
        try:
            self._act()
        except InputError as error:
            self.context["error"] = str(error)
        bench = self._score()
        if self.action == "open" and not bench.current and (broken := bench.first_broken()):
            bench.current, self.text = broken, broken.sample.text
        if self.action in ("open", "ask", "take"):
            self.context["offers"] = responses.offers(self.benchmark, self.question, self.content)
        response = page(
            self.request,
            "bench/pane.html" + ("" if self.action == "open" else "#update"),
            self.benchmark.workspace,
            action=self.action,
            bench=bench,
            text=self.text,
            editor=self.editor,
            editor_url=editor_url(self.benchmark, self.question),
            form=self.form,
            models=self.form.models(),
            **self.context,
        )
        if self.action == "score":
            return response
        # The person may have typed on while this was on its way.
        return trigger_client_event(response, "rescore", after="settle")

    def _score(self, pay: bool = False) -> Bench:
        bench = Bench(self.content, self.editor.template, self.text, self.editor.shared_traits)
        with self._desk() as desk:
            bench.score(desk, pay)
        return bench

    def _desk(self) -> Desk:
        return Desk(self.benchmark, self.form.models(), CALL_SECONDS)

    def _act(self) -> None:
        if self.action in _PAID:
            self.form.confirm()
            if not self.editor.question.cleaned_data.get("text"):
                raise InputError("Write the question first.")
        if self.action == "open" and self.question and pins.RESPONSE in self.request.session:
            self.text = self.request.session.pop(pins.RESPONSE).get(str(self.question.pk), "")
        elif self.action == "read":
            self._score(pay=True)
        elif self.action == "ask":
            self._ask()
        elif self.action == "take":
            self._take(self.request.POST.get("bench-offer", ""))
        elif self.action == "show":
            texts = {pin.id: pin.text for pin in self.content.pinned()}
            self._put(texts.get(self.subject, self.text))
        elif self.action == "draft":
            with self._desk() as desk:
                draft = drafts.draft_one(desk, self.content).model_dump_json()
            # The page posts it on with the draft as it is by then, so no typing is lost.
            self.context["drafted"] = json.dumps({"action": "draft", "draft": draft})

    def _put(self, text: str, cut_off: bool = False) -> None:
        self.text = text
        self.context |= {"replaced": True, "cut_off": cut_off}

    def _ask(self) -> None:
        with self._desk() as desk:
            call = responses.ask(desk, self.content)
        if call.fault:
            self.context["fault"] = f"{LABELS[call.fault]}. {call.detail}"
        else:
            self._put(call.text, call.cut_off)

    def _take(self, offer_id: str) -> None:
        offers = responses.offers(self.benchmark, self.question, self.content)
        if not (offer := next((offer for offer in offers if offer.id == offer_id), None)):
            raise InputError("That response is no longer on offer.")
        self._put(offer.text, offer.cut_off)
        if offer.response_id:
            self.form.prefer_judge(responses.adopt_judgements(self.benchmark, offer.response_id))
