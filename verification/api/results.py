"""Results, and people's reviews of them."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query, Router
from pydantic import Field

from studio.api.base import Number, Page, Paging, Request, Word, page_of, reply
from studio.api.benchmarks import A_FILE
from studio.models import Role
from studio.scoring.base import Spec
from studio.views.exports import download
from verification import access
from verification.api.runs import RUN
from verification.exports import files
from verification.exports.flat import flat_row
from verification.exports.records import records_of
from verification.exports.report import LEVELS
from verification.models import Result, Review, Run
from verification.reports import results
from verification.reports.reviews import exported_reviews
from verification.review import recording

router = Router(tags=["Results and reviews"])

_RESULT = RUN + "/results/{int:result_id}"

Verdict = Literal["passed", "failed"]


class ReviewFacts(TypedDict):
    verdict: Verdict
    kind: str
    reviewer: str | None
    cause: str | None
    corrections: dict[str, Any]
    note: str | None
    out_of_date: bool
    at: datetime


class Reviews(TypedDict):
    review: Literal[Verdict, "disputed"] | None
    reviews: list[ReviewFacts]


class ResultFacts(Reviews):
    """A row of the .jsonl export. Its `question_id` is the question's key."""

    id: int
    pairing: int
    question_id: str
    question: str
    reference: str
    answering: str
    judge: str | None
    replicate: int
    response: str | None
    outcome: Literal[Verdict, "unscored"]
    reason: str | None
    detail: str | None
    flags: list[str]
    score: float | None
    fields: dict[str, dict[str, Any]]
    traits: NotRequired[dict[str, dict[str, Any]]]
    confidence: NotRequired[float]
    tags: NotRequired[list[str]]
    metadata: NotRequired[dict[str, Any]]


class ResultFilters(Spec):
    """As in the address of a run's page."""

    pairing: Number | None = Field(None, description="The id of one of the run's `pairings`.")
    question: Number | None = Field(None, description="A question's `id`.")
    q: Word = Field("", description="Part of the question, or its whole key.")
    outcome: Literal[Verdict, "unscored", ""] = ""
    reason: Word = ""
    missed: Word = Field("", description="The name of a field that failed or lost weight.")
    flag: Word = ""
    tag: Word = ""
    template: Word = ""
    column: Word = Field("", description="A metadata column, with `value`.")
    value: Word = ""
    mark: Word = Field("", description="A trait's value, as the link of its bar has it.")
    confidence: str = Field("", pattern="^([0-9]?|none)$", description="A tenth, from 0 to 9.")

    def chosen(self) -> results.Filters:
        given = self.model_dump(include=set(ResultFilters.model_fields) - {"q"})
        return results.Filters(search=self.q, **given)


class ResultPaging(ResultFilters, Paging):
    pass


class ResultFile(ResultFilters):
    format: Literal["jsonl", "json", "csv", "xlsx", "html"] = "jsonl"
    level: Literal["totals", "questions", "answers"] = Field("totals", description="Of `html`.")


class NewReview(Spec):
    verdict: Verdict
    cause: Review.Cause | None = None
    note: str = ""
    corrections: dict[str, str] = Field({}, description="By field name: what the response states.")
    adjudicate: bool = False


_UNREVIEWED = Reviews(review=None, reviews=[])


def _facts(run: Run, ids: list[int]) -> list[dict[str, Any]]:
    return [
        {"id": record.id, "pairing": record.pairing.pk, **_UNREVIEWED} | flat_row(record)
        for record in records_of(run, ids)
    ]


def _reviews(result: Result) -> HttpResponse:
    trial = result.trial
    return reply(exported_reviews(trial.run, [trial.pk]).get(trial.pk, _UNREVIEWED))


@router.get(RUN + "/results", response=Page[ResultFacts])
def list_results(request: Request, run_id: UUID, filters: Query[ResultPaging]) -> HttpResponse:
    """In the order of the questions. A run that is under way may yet add some to earlier pages."""
    run = access.run(request.user, run_id, Role.VIEWER)
    rows = results.in_stored_order(run, filters.chosen(), from_start=not filters.cursor)
    ids, cursor = page_of(rows, filters, "trial_id", "pairing_id")
    return reply(Page(items=_facts(run, ids), next=cursor))


@router.get(RUN + "/export", **A_FILE)
def export_results(
    request: Request, run_id: UUID, filters: Query[ResultFile]
) -> StreamingHttpResponse:
    run = access.run(request.user, run_id, Role.VIEWER)
    chunks = files.export(run, filters.format, filters.chosen(), LEVELS[filters.level])
    return download(chunks, f"{run.benchmark.name} {run.title}", filters.format)


@router.get(_RESULT, response=ResultFacts)
def get_result(request: Request, run_id: UUID, result_id: int) -> HttpResponse:
    result = access.result(request.user, run_id, result_id, Role.VIEWER)
    return reply(_facts(result.trial.run, [result.pk])[0])


@router.get(_RESULT + "/reviews", response=Reviews)
def list_reviews(request: Request, run_id: UUID, result_id: int) -> HttpResponse:
    return _reviews(access.result(request.user, run_id, result_id, Role.VIEWER))


@router.post(_RESULT + "/reviews", response=Reviews)
def review_result(request: Request, run_id: UUID, result_id: int, body: NewReview) -> HttpResponse:
    """It counts as the verdict of the token's owner, in place of their last on this response."""
    result = access.result(request.user, run_id, result_id, Role.REVIEWER)
    details = str(body.cause or ""), body.note, body.corrections, body.adjudicate
    recording.review(result.trial, request.user, body.verdict == "passed", *details)
    return _reviews(result)


@router.delete(_RESULT + "/reviews", response=Reviews)
def withdraw_review(request: Request, run_id: UUID, result_id: int) -> HttpResponse:
    """One's own."""
    result = access.result(request.user, run_id, result_id, Role.REVIEWER)
    recording.withdraw(result.trial, request.user)
    return _reviews(result)
