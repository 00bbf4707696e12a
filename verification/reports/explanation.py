"""Why one result came out as it did, from what the run stored."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from studio.scoring.base import UnreadableError
from studio.scoring.question import QuestionContent
from studio.scoring.score import FieldOutcome
from studio.scoring.template import TemplateContent, VerifiedField
from verification.judging import confidence, quotes
from verification.judging.reasoning import split_reasoning
from verification.judging.rubric import Rating
from verification.models import Judgement, Result, Run
from verification.models.calls import Call
from verification.reports.ratings import RatingRow, rating_rows
from verification.reports.tracing import Tracing, cut


@dataclass
class FieldRow:
    number: int
    field: VerifiedField
    outcome: FieldOutcome
    sentence: str
    share: float
    tracing: Tracing | None

    @property
    def status(self) -> str:
        return {True: "passed", False: "failed", None: "unscored"}[self.outcome.passed]


# A piece of a response, the fields that quote it, and the numbers of those that start there.
Piece = tuple[str, list[FieldRow], list[int]]


def field_rows(
    template: TemplateContent,
    question: QuestionContent,
    outcomes: list[FieldOutcome],
    response: str,
) -> list[FieldRow]:
    rows = []
    for number, (field, outcome) in enumerate(zip(template.fields, outcomes, strict=False), 1):
        sentence = ""
        with suppress(UnreadableError):
            sentence = field.sentence(outcome.expected, question)
        tracing = Tracing(outcome.claims, response, question.passages) if outcome.claims else None
        rows.append(
            FieldRow(number, field, outcome, sentence, template.share(field.weight), tracing)
        )
    return rows


def highlight(text: str, rows: list[FieldRow]) -> list[Piece]:
    pieces = cut(text, [(span, row) for row in rows for span in _spans(row, text)])
    return [(piece, over, [row.number for row in starting]) for piece, over, starting in pieces]


@dataclass
class Exchange:
    title: str
    call: Call
    system: str
    schema: str


class Explanation:
    def __init__(self, run: Run, result: Result) -> None:
        self.run, self.result, trial = run, result, result.trial
        self.question = trial.question_revision.content
        self.response = trial.response
        said = trial.response.text if trial.response else ""
        # As it was judged.
        self.text = confidence.read(said, run.answer_settings.confidence).text
        self.reasoning = split_reasoning(said).reasoning
        self.template: TemplateContent | None = None
        if trial.template_revision:
            with suppress(ValidationError):  # The result's own reason says what was wrong.
                self.template = trial.template_revision.content.for_question(self.question)

    @cached_property
    def fields(self) -> list[FieldRow]:
        outcomes = [FieldOutcome.of(stored) for stored in self.result.fields]
        return (
            field_rows(self.template, self.question, outcomes, self.text) if self.template else []
        )

    def highlighted(self) -> list[Piece]:
        return highlight(self.text, self.fields)

    @cached_property
    def ratings(self) -> list[RatingRow]:
        if not self.result.traits:
            return []
        shared = self.run.rubric.content.traits if self.run.rubric else ()
        chosen = self.run.judge_settings.traits_for(shared, self.question)
        return rating_rows(chosen, [Rating(**stored) for stored in self.result.traits])

    def exchanges(self) -> list[Exchange]:
        judgements = Judgement.objects.filter(id__in=self.result.judgement_ids).select_related(
            "model"
        )
        calls: list[Call] = [self.response] if self.response and self.response.attempts else []
        found = []
        for call in [*calls, *judgements.order_by("id")]:
            preamble = call.preamble()
            system, schema = (preamble.system, preamble.schema) if preamble else ("", None)
            title = f"{call.model.get_role_display()}: {call.model.label}"
            if call is not self.response and schema and len(self.result.judgement_ids) > 1:
                title += f" ({', '.join(list(schema['properties'])[:4])})"
            found.append(
                Exchange(
                    title, call, system, json.dumps(schema, ensure_ascii=False) if schema else ""
                )
            )
        return found

    def siblings(self) -> list[Result]:
        """This question's results in this run."""
        trial = self.result.trial
        # A question's trials are written together, and this spares the table an index.
        reach = self.run.replicates * self.run.pairings.count()
        nearby = self.run.trials.order_by("id")
        before = nearby.filter(id__lt=trial.pk).reverse().values_list("id", flat=True)[:reach]
        after = nearby.filter(id__gte=trial.pk).values_list("id", flat=True)[:reach]
        results = Result.objects.filter(
            trial__in=[*before, *after], trial__question=trial.question_id
        )
        return list(results.select_related("trial", "pairing").order_by("pairing", "trial"))


def _spans(row: FieldRow, text: str) -> list[tuple[int, int]]:
    quote = row.outcome.quote
    if quote and row.field.reader == "pattern":  # Its last match counts.
        start = text.rfind(quote)
        return [(start, start + len(quote))]
    return quotes.locate(quote, text)
