"""Stores a drain's finished work. The caller holds the transaction and the lease."""

import re
from collections.abc import Sequence
from dataclasses import asdict

from django.utils import timezone

from studio import bulk
from studio.scoring.normalizers import Normalizer, normalize
from studio.scoring.score import FieldOutcome, Verdict
from studio.scoring.typography import list_unwrapped_forms
from studio.text import fingerprint
from verification.engine import marking, tallies
from verification.engine.records import Call, Job, Scored, Spending, Writes
from verification.judging.marks import OF_TRAITS
from verification.judging.reasons import FAULTS
from verification.judging.requests import Usage
from verification.models import Judgement, Preamble, Response, Result, RunModel, Trial

_CALL_COLUMNS = (
    "model_id key fault cut_off attempts milliseconds input_tokens cached_tokens output_tokens "
    "cost preamble_digest detail text messages"
)
_NOTHING = Usage()
_ANSWER_NORMALIZERS: list[Normalizer] = ["casefold", "remove_articles", "collapse_whitespace"]
# Agreeing on one of these says nothing against the reference.
_NON_ANSWER = re.compile(
    r"yes|no|true|false|none|null|n/a|unknown|no answer.*|not (?:stated|given|provided)"
    r"|.*\b(?:don't|do not|does not|doesn't) know.*"
)


def save(writes: Writes) -> None:
    # A fault stands until now, or a retry that never ends would leave its rate looking whole.
    standing_faults = tallies.withdraw_faults(
        {job.trial_id for job, _ in writes.finished}, {job.trial_id for job in writes.responses}
    )
    responses = [job.response for job in writes.responses if job.response]
    judgements = [judgement for judgement, _ in writes.judgements]
    _save_preambles(responses + judgements)
    _save_calls(Response, responses, _CALL_COLUMNS, [_call_row(call) for call in responses])
    rows = [(*_call_row(judgement), response.id) for judgement, response in writes.judgements]
    _save_calls(Judgement, judgements, f"{_CALL_COLUMNS} response_id", rows)
    result_ids = bulk.insert_for_ids(
        Result,
        "question_id mistake "
        "trial_id pairing_id outcome reason score missed detail fields confidence "
        "flags judgement_ids traits marks",
        [_result_row(job, scored) for job, results in writes.finished for scored in results],
    )
    _update_trials(writes)
    # Rows that drains share come last and in order, so that locks are brief and cannot cross.
    finished = [scored for _, results in writes.finished for scored in results]
    tallies.add([*result_ids, *standing_faults], finished)
    marking.add(finished + _save_new_ratings(writes))
    for model_id, spending in sorted(writes.spending.items()):
        _add_spending(model_id, spending)


def _save_preambles(calls: list[Call]) -> None:
    used = {(c.model_id, c.request.preamble.digest): c.request.preamble for c in calls if c.request}
    rows = [
        (*key, p.system, p.schema and bulk.as_json(p.schema)) for key, p in sorted(used.items())
    ]
    bulk.insert(Preamble, "model_id digest system schema", rows, on_conflict="DO NOTHING")


def _save_calls(
    model: type[Response | Judgement], calls: list[Call], columns: str, rows: Sequence[bulk.Row]
) -> None:
    ids = bulk.insert_for_ids(model, columns, rows, created_at=timezone.now())
    for call, id_ in zip(calls, ids, strict=True):
        call.id = id_


def _call_row(call: Call) -> bulk.Row:
    usage, request = call.usage or _NOTHING, call.request
    return (
        *(call.model_id, call.key, call.fault, call.cut_off, call.attempts, call.milliseconds),
        *(usage.input, usage.cached, usage.output, call.cost),
        request.preamble.digest if request else "",
        call.detail,
        call.text,
        bulk.as_json(request.messages if request else []),
    )


def _result_row(job: Job, scored: Scored) -> bulk.Row:
    verdict = scored.verdict
    missed = [f.name for f in verdict.fields if f.passed is False or f.lost]
    return (
        *(job.question_id, _mistake(verdict)),
        *(job.trial_id, scored.pairing_id, verdict.outcome, verdict.reason, verdict.score),
        _words([] if verdict.score is None else missed),
        verdict.detail,
        bulk.as_json(verdict.fields),
        scored.confidence,
        _flags(job, scored),
        bulk.as_json([judgement.id for judgement in scored.judgements]),
        bulk.as_json(scored.ratings),
        marking.column(scored.marks),
    )


def _mistake(verdict: Verdict) -> int | None:
    """A yes or a no has only one way to be wrong, so agreeing on that says nothing."""
    failures = (f for f in verdict.fields if f.passed is False and verdict.outcome == "failed")
    wrong = [(field.name, value) for field in failures if (value := _get_wrong_value(field))]
    return fingerprint(wrong) if wrong else None


def _get_wrong_value(field: FieldOutcome) -> str:
    if field.no_answer or field.claims:
        return ""
    if isinstance(field.value, str | list):
        return " ".join(str(field.value).casefold().split())
    answer = normalize(list_unwrapped_forms(field.stated_answer)[-1], _ANSWER_NORMALIZERS)
    return "" if _NON_ANSWER.fullmatch(answer) else answer


def _flags(job: Job, scored: Scored) -> str:
    flags = ["cut_off"] if job.response and job.response.cut_off else []
    doubted = (field for field in scored.verdict.fields if not field.quote_found)
    flags += sorted({"claims_left_out" if field.claims else "quote_not_found" for field in doubted})
    if any(rating.reason in FAULTS for rating in scored.ratings):
        flags.append("trait_fault")
    return _words(flags)


def _save_new_ratings(writes: Writes) -> list[Scored]:
    """Changes only the traits of results that stand, and gives the marks to count for them."""
    changed, removed = [], []
    for job, _ in writes.finished:
        for scored in job.rated_again:
            result_id, before = job.trait_faults[scored.pairing_id]
            kept, old = marking.part_off_traits(before)
            scored.marks = [mark for mark in scored.marks if mark.bar.measure in OF_TRAITS]
            Result.objects.filter(id=result_id).update(
                flags=_flags(job, scored),
                judgement_ids=[judgement.id for judgement in scored.judgements],
                traits=[asdict(rating) for rating in scored.ratings],
                marks=kept + marking.column(scored.marks),
            )
            changed.append(scored)
            removed.append((scored.pairing_id, old))
    marking.remove(removed)
    return changed


def _words(words: list[str]) -> str:
    return f" {' '.join(words)} " if words else ""


def _update_trials(writes: Writes) -> None:
    states = {job.trial_id: (job, True) for job in writes.responses}
    states |= {job.trial_id: (job, False) for job, _ in writes.finished}
    answered = [
        (id_, job.response.id, job.key, is_open)
        for id_, (job, is_open) in states.items()
        if job.response
    ]
    bulk.update(Trial, "response_id key open", answered)
    bulk.update(
        Trial, "open", [(id_, False) for id_, (job, _) in states.items() if not job.response]
    )


def _add_spending(model_id: int, spending: Spending) -> None:
    usage = spending.usage
    amounts = (usage.input, usage.cached, usage.output, spending.cost, spending.unpriced_calls)
    columns = "calls input_tokens cached_tokens output_tokens cost unpriced_calls"
    row = (model_id, spending.calls, *amounts, spending.reserved_cost, spending.unreserved_calls)
    bulk.update(RunModel, f"{columns} reserved_cost unreserved_calls", [row], add=True)
    if spending.adaptations:
        RunModel.objects.filter(id=model_id).update(adaptations=sorted(spending.adaptations))
