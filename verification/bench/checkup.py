"""One pass over a benchmark: lint, and every pin. It is free unless told to pay for calls."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from studio import bulk
from studio.actions import errands
from studio.errors import InputError
from studio.models import Benchmark, Errand, Finding, Question, TemplateRevision, User
from studio.models.benchmarks import QuestionSet
from studio.models.findings import RANKS
from studio.scoring import lint
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.templatetags.pages import shown
from studio.text import counted, digest, listed, quoted
from verification.bench.desk import Desk
from verification.bench.errands import desk_for
from verification.bench.trying import Tried, pins_of
from verification.forms.bench import BenchModels
from verification.models import Checkup

BATCH = 1000

Loaded = tuple[Question, QuestionContent, TemplateContent | None]


def checkup_of(benchmark: Benchmark) -> Checkup:
    found = Checkup.objects.select_related("errand").filter(benchmark=benchmark).first()
    return found or Checkup(benchmark=benchmark)


def is_current(checkup: Checkup, form: BenchModels) -> bool:
    return checkup.basis == _basis(form.benchmark, form.inputs())


def _basis(benchmark: Benchmark, chosen: dict[str, Any]) -> str:
    judging = {name: value for name, value in chosen.items() if "answering" not in name}
    return digest([benchmark.updated_at, judging])


def check_now(form: BenchModels) -> None:
    with Desk(form.benchmark, form.models()) as desk:
        _Pass(desk, form.inputs(), pay=False).run()


@transaction.atomic
def start(form: BenchModels, pay: bool, by: User | None) -> None:
    """Unless a pass is under way, since two would pay twice."""
    benchmark = form.benchmark
    checkup, _ = Checkup.objects.select_for_update().get_or_create(benchmark=benchmark)
    if not checkup.is_under_way:
        checkup.errand = errands.submit(
            check_all,
            "Testing every pin" if pay else "Checking every question",
            benchmark,
            by,
            reverse("checks", args=[benchmark.id]),
            benchmark=str(benchmark.id),
            chosen=form.inputs(),
            pay=pay,
        )
        checkup.stopping = False
        checkup.save(update_fields=["errand", "stopping"])


def stop(benchmark: Benchmark) -> None:
    Checkup.objects.filter(benchmark=benchmark).update(stopping=True)


def check_all(errand: Errand, benchmark: str, chosen: dict[str, Any], pay: bool) -> str:
    with desk_for(benchmark, chosen) as desk:
        work, counted_calls = (
            _Pass(desk, chosen, pay),
            checkup_of(desk.benchmark).totals.get("calls", 0),
        )
        total = counted_calls if pay else desk.benchmark.live_questions().count()

        def watch() -> None:
            errand.advance(min(desk.calls_made if pay else work.totals["questions"], total), total)
            if Checkup.objects.filter(benchmark=desk.benchmark, stopping=True).exists():
                raise InputError("It was stopped.")

        desk.watch = watch
        try:
            totals = work.run()
        except InputError as error:
            raise InputError(str(error), "What was paid for is kept.") from None
    if not pay:
        return f"Checked {counted(totals['questions'], 'question')}, with no call."
    return f"Tested {counted(totals['pins'], 'pin')} with {counted(desk.calls_made, 'call')}."


class _Pass:
    def __init__(self, desk: Desk, chosen: dict[str, Any], pay: bool) -> None:
        self.desk, self.benchmark, self.pay = desk, desk.benchmark, pay
        # From before the first question is read, so that an edit during the pass outdates it.
        self.basis = _basis(self.benchmark, chosen)
        self.totals: Counter[str] = Counter()
        self.calls: set[str] = set()
        self.first_asked: dict[str, str] = {}

    def run(self) -> Counter[str]:
        Checkup.objects.get_or_create(benchmark=self.benchmark)
        ids = list(self.benchmark.live_questions().values_list("id", flat=True))
        for batch in batched(ids, BATCH):
            self.desk.watch()
            self._examine(batch)
        Finding.objects.filter(
            benchmark=self.benchmark, question__deleted_at__isnull=False
        ).delete()
        self.totals["calls"] = len(self.calls)
        Checkup.objects.filter(benchmark=self.benchmark).update(
            basis=self.basis, totals=self.totals, checked_at=timezone.now()
        )
        return self.totals

    def _examine(self, ids: Sequence[int]) -> None:
        loaded = _load(ids)
        pins = [pins_of(content, template) if template else [] for _, content, template in loaded]
        self.desk.score([tried.sample for own in pins for tried in own], self.pay)
        rows = [
            (question.pk, question.state, kind, RANKS[kind], message)
            for (question, content, template), own in zip(loaded, pins, strict=True)
            for kind, message in (*self._tally(own), *self._lint(question.key, content, template))
        ]
        self.totals["questions"] += len(loaded)
        with transaction.atomic():
            # Or two passes at once would each add their findings.
            if not Checkup.objects.select_for_update().filter(benchmark=self.benchmark).first():
                raise InputError("The benchmark is gone.")
            Finding.objects.filter(question__in=ids).delete()
            columns = "question_id state kind rank message"
            bulk.insert(Finding, columns, rows, benchmark_id=self.benchmark.id)

    def _lint(
        self, key: str, content: QuestionContent, template: TemplateContent | None
    ) -> Iterator[tuple[str, str]]:
        yield from lint.lint(template, content) if template else ()
        if (first := self.first_asked.setdefault(lint.fingerprint(content), key)) != key:
            yield lint.duplicate_of(first)
        if content.drafted_by:
            yield (
                "drafted",
                f"{content.drafted_by} drafted its fields. Nobody has accepted them yet.",
            )

    def _tally(self, pins: list[Tried]) -> Iterator[tuple[str, str]]:
        for tried in pins:
            self.calls |= tried.sample.calls_needed(self.desk.models)
            state = "unread" if tried.waits else "unscored" if tried.reason else "held"
            self.totals.update(["pins", "broken" if tried.breach else state])
            which = "The reference answer" if tried.is_reference else quoted(tried.sample.text)
            if tried.breach:
                yield tried.breach, f"{which} {_why(tried)}."
            # Lint reports a missing expected value, once for all of the question's pins.
            elif state == "unscored" and tried.sample.verdict.reason != "invalid_expected_value":
                yield "unscored", f"{which}: {tried.reason}. {tried.sample.verdict.detail}".strip()


def _load(ids: Sequence[int]) -> list[Loaded]:
    rows = QuestionSet(Question).filter(id__in=ids).order_by("id")
    questions = list(rows.select_related("template").defer("text", "reference", "tags"))
    contents = dict(rows.contents("id"))
    latest = TemplateRevision.objects.filter(
        template__in={q.template_id for q in questions if q.template_id},
        number=F("template__version"),
    )
    templates: dict[int | None, TemplateContent] = {r.template_id: r.content for r in latest}
    return [
        (q, contents[q.pk], templates.get(q.template_id)) for q in questions if q.pk in contents
    ]


def _why(tried: Tried) -> str:
    missed = [
        f"{field.name} read {'nothing' if field.value is None else quoted(shown(field.value))}"
        for field in tried.sample.verdict.fields
        if not field.passed
    ]
    return f"fails: {listed(missed)}" if tried.breach == "rejects_right" else "passes"
