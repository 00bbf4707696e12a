"""One trial, from question to results. Whoever runs it supplies the calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

import orjson
from pydantic import ValidationError

from studio.errors import problems_by_name
from studio.scoring.base import UncheckableError
from studio.scoring.checks.judged import AgreesWithReference
from studio.scoring.score import NO_ANSWER, Reading, Verdict, forfeited, score, unscored
from studio.scoring.template import TemplateContent, VerifiedField
from studio.text import quoted
from verification.engine.plan import Plan
from verification.engine.records import Call, Job, Scored
from verification.judging import (
    claims,
    confidence,
    extract,
    guards,
    marks,
    panel,
    reference,
    rubric,
    similarity,
)
from verification.judging.reasons import FAULTS
from verification.judging.requests import InvalidReplyError, Request
from verification.judging.rubric import Rating

# The readers that have a call of their own for each field.
_READERS = {"reference": reference, "claims": claims}
_ONLY_REASONING = "The response has reasoning, and no answer after it."


class Calls(Protocol):
    async def answer(self, job: Job) -> None:
        """Sets `job.response`, unless there can be none."""

    async def judge[T](
        self, job: Job, model_id: int, key: str, request: Request, read: Callable[[str], T]
    ) -> tuple[Call, T | None]:
        """The judgement, and what `read` made of it unless it ended in a fault."""


async def run_trial(plan: Plan, job: Job, calls: Calls) -> list[Scored]:
    """The results that it does not have yet. Those that it has are scored again for nothing."""
    if job.response is None and not plan.models[job.answering_id].is_replay:
        await calls.answer(job)
    answer = confidence.read(job.response.text if job.response else "", plan.settings.confidence)
    results = [
        await _Judging(plan, job, calls, answer, judge_id).scored(pairing_id)
        for pairing_id, judge_id in plan.pairings[job.answering_id]
    ]
    if len(results) > 1:
        _mark_agreement(results, job.settled)
    if majority_id := plan.majorities.get(job.answering_id):
        verdict = panel.majority([result.verdict for result in results])
        used = [call for result in results for call in result.judgements]
        results.append(Scored(majority_id, verdict, used, [], answer.confidence))
        results[-1].marks = marks.of_claims(verdict)
    job.rated_again = [result for result in results if result.pairing_id in job.trait_faults]
    return [result for result in results if result.pairing_id not in job.settled]


def _mark_agreement(results: list[Scored], settled: frozenset[int]) -> None:
    scored = [result for result in results if result.verdict.score is not None]
    for number, first in enumerate(scored, 1):
        for second in scored[number:]:
            # Each pair is counted once, with whichever of the two is stored last.
            last = first if second.pairing_id in settled else second
            outcomes = {r.pairing_id: r.verdict.outcome for r in (first, second)}
            last.marks.append(marks.of_judges(outcomes))


@contextmanager
def _noting(faults: list[UncheckableError]) -> Iterator[None]:
    try:
        yield
    except UncheckableError as error:
        faults.append(error)


class _Judging:
    def __init__(
        self, plan: Plan, job: Job, calls: Calls, answer: confidence.Answer, judge_id: int | None
    ) -> None:
        self.plan, self.job, self.calls, self.judge_id = plan, job, calls, judge_id
        self.question, (self.text, self.confidence) = job.question, answer
        self.is_only_reasoning = bool(job.response and job.response.text and not answer.text)
        self.used: list[Call] = []
        self.reading = plan.judging.reading_instructions

    async def scored(self, pairing_id: int) -> Scored:
        job, response = self.job, self.job.response
        if response is None:
            return Scored(pairing_id, unscored("no_recorded_response"), [])
        if response.fault:
            return Scored(pairing_id, unscored(response.fault, response.detail), [])
        only_traits = self.plan.judging.mode == "rubric_only"
        verdict = unscored("rubric_only") if only_traits else await self._verdict()
        ratings = await self._ratings() if job.traits else []
        if only_traits and (faulty := next((r for r in ratings if r.reason in FAULTS), None)):
            verdict = unscored(faulty.reason, faulty.why)
        found = marks.of_claims(verdict) + marks.of_ratings(job.traits, ratings)
        return Scored(pairing_id, verdict, self.used, ratings, self.confidence, found)

    async def _verdict(self) -> Verdict:
        if self.job.template is None:
            unbuilt = self.question.unbuilt
            return unscored("needs_rebuilding", unbuilt.why) if unbuilt else unscored("no_template")
        try:
            template = self.job.template.for_question(self.question)
            if self.is_only_reasoning:
                return forfeited(template, self.question, NO_ANSWER, _ONLY_REASONING)
            readings, tripped = await self._readings(template) if self.judge_id else ({}, None)
            if tripped:
                return forfeited(template, self.question, *tripped)
            await self._measure_similarities(template, readings)
        except ValidationError as error:
            return unscored("invalid_expected_value", problems_by_name(error)[0][1])
        except UncheckableError as error:
            return unscored(error.reason, str(error))
        verdict = score(template, self.question, self.text, readings)
        return guards.requiring_quotes(verdict) if self.plan.judging.require_quotes else verdict

    async def _readings(self, template: TemplateContent) -> extract.Extraction:
        """One call's fault stops no other, so that a forecast or the bench sees them all."""
        readings: dict[str, Reading] = {}
        faults: list[UncheckableError] = []
        if (guarded := guards.chosen(self.plan.judging)) or template.has_reader("extract"):
            asked = (template, self.question, self.text, guarded)
            with _noting(faults):
                found = await self._judge(
                    extract.request(*asked).told(after=self.reading),
                    lambda r: extract.read(r, *asked),
                )
                if found.tripped:
                    return found
                readings |= found.readings
        apart = [field for field in template.fields if field.reader in _READERS]
        # With no reference or source there is nothing to ask, and scoring says so.
        for field in apart if apart and not template.problems(self.question) else ():
            with _noting(faults):
                readings[field.id] = await self._read_apart(field)
        if faults:
            raise faults[0]
        return extract.Extraction(readings, None)

    async def _read_apart(self, field: VerifiedField) -> Reading:
        reader = _READERS[field.reader]
        if reader is reference and (prompt := self.plan.judging.reference_prompt):
            field = field.model_copy(update={"check": AgreesWithReference(prompt=prompt)})
        request = reader.request(field, self.question, self.text).told(after=self.reading)
        read = partial(reader.read, question=self.question, response=self.text)
        reading: Reading = await self._judge(request, read)
        return reading

    async def _measure_similarities(
        self, template: TemplateContent, readings: dict[str, Reading]
    ) -> None:
        model_id = self.plan.embedding_id
        if model_id and (pairs := similarity.pairs(template, self.question, self.text, readings)):
            request = similarity.request(list(pairs.values()))
            measured = await self._ask(model_id, request, orjson.loads)
            for (field_id, (reading, _)), value in zip(pairs.items(), measured, strict=True):
                reading.similarity, readings[field_id] = value, reading

    async def _ratings(self) -> list[Rating]:
        chosen = self.job.traits
        if self.is_only_reasoning:
            return [rubric.unrated(trait, NO_ANSWER, _ONLY_REASONING) for trait in chosen]
        found = [rubric.by_pattern(trait, self.text) for trait in chosen if not trait.needs_judge]
        for batch in rubric.batches(chosen, self.plan.judging.call_per_trait):
            try:
                request = rubric.request(batch, self.question, self.text)
                request = request.told(after=self.plan.judging.rating_instructions)
                read = partial(rubric.read, batch=batch, response=self.text)
                found += await self._judge(request, read)
            except UncheckableError as error:
                found += [rubric.unrated(trait, error.reason, str(error)) for trait in batch]
        by_name = {rating.name: rating for rating in found}
        return [by_name[trait.name] for trait in chosen]

    async def _judge[T](self, request: Request, read: Callable[[str], T]) -> T:
        if not self.judge_id:
            raise UncheckableError("needs_a_judge", "")
        return await self._ask(self.judge_id, request, read)

    async def _ask[T](self, model_id: int, request: Request, read: Callable[[str], T]) -> T:
        key = self.plan.key(model_id, request, self.job.replicate)
        if known := self.job.judgements.get(key):
            try:
                value = read(known.text)
                self.used.append(known)
                return value
            except InvalidReplyError:
                pass  # Stored by a release that read replies less strictly.
        if (model := self.plan.models[model_id]).is_replay:
            message = f"{quoted(model.label)} cannot be called, and has no stored reply for this."
            raise UncheckableError("no_judge", message)
        judgement, read_value = await self.calls.judge(self.job, model_id, key, request, read)
        self.used.append(judgement)
        if read_value is None:
            raise UncheckableError(judgement.fault, judgement.detail)
        self.job.judgements[key] = judgement
        return read_value
