"""Turns trials into jobs, with whatever has been paid for already."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast

from studio.actions.recorded_responses import load_responses
from studio.models import QuestionRevision, TemplateRevision
from studio.scoring.lint import fingerprint
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.text import md5
from verification.engine.plan import Plan
from verification.engine.records import Call, Job
from verification.judging.answering import AnswerSettings, answer_request
from verification.judging.reasons import FAULTS
from verification.models import Judgement, Response, Result, Trace, Trial

# A function or an application is given the question and no more.
_UNTOLD = AnswerSettings()


class TrialRow(NamedTuple):
    id: int
    question_id: int
    question_revision_id: int
    template_revision_id: int | None
    answering_id: int
    replicate: int
    response_id: int | None = None


def load_jobs(plan: Plan, rows: Sequence[TrialRow]) -> list[Job]:
    questions = _questions({row.question_revision_id for row in rows})
    templates = _templates({row.template_revision_id for row in rows})
    recorded = _recorded(plan, rows, questions)
    traces = _traces(plan, (question for _, question in questions.values()))
    jobs = []
    for row in rows:
        key, question = questions[row.question_revision_id]
        model = plan.models[row.answering_id]
        request = answer_request(question, _UNTOLD if model.has_own_prompts else plan.settings, key)
        template = templates.get(row.template_revision_id)
        job = Job(
            row.id,
            row.question_id,
            key,
            question,
            template,
            row.answering_id,
            row.replicate,
            request,
            traits=plan.judging.traits_for(plan.traits, question),
        )
        if model.traces_id:
            job.recorded = traces.get((model.traces_id, md5(question.text)))
        elif model.connection_id is None:
            job.recorded = recorded.get((row.question_revision_id, model.name))
        job.key = plan.key(row.answering_id, request, row.replicate, job.recorded)
        jobs.append(job)
    if begun := {row.id: row.response_id for row in rows if row.response_id}:
        _add_own_work(jobs, begun)
    if plan.reuses:
        unanswered = [job for job in jobs if job.response is None]
        if not plan.reuses_application_responses:
            unanswered = [j for j in unanswered if not plan.models[j.answering_id].has_own_prompts]
        _add_reused_responses(plan, unanswered)
    _add_judgements(jobs)
    return jobs


def _as_text(revisions: Any, *columns: str) -> Any:
    # pydantic reads JSON text faster than Django and pydantic together read it as objects.
    return revisions.values_list("id", Cast("stored", TextField()), *columns)


def _questions(ids: set[int]) -> dict[int, tuple[str, QuestionContent]]:
    rows = _as_text(QuestionRevision.objects.filter(id__in=ids), "question__key")
    return {id_: (key, QuestionContent.model_validate_json(text)) for id_, text, key in rows}


def _templates(ids: set[int | None]) -> dict[int | None, TemplateContent]:
    rows = _as_text(TemplateRevision.objects.filter(id__in=filter(None, ids)))
    return {id_: _template(text) for id_, text in rows}


@lru_cache(maxsize=64)
def _template(text: str) -> TemplateContent:
    return TemplateContent.model_validate_json(text)


def _recorded(
    plan: Plan, rows: Sequence[TrialRow], questions: dict[int, tuple[str, QuestionContent]]
) -> dict[tuple[int, str], str]:
    """By the question's revision, and the model."""
    revisions = {row.question_id: row.question_revision_id for row in rows}
    found = [
        (*key, *response)
        for model in plan.models.values()
        if not (model.connection_id or model.traces_id)
        for key, response in load_responses(revisions, model.response_revision, model.name).items()
    ]
    wordings = _wordings({question for question, *_, version in found if version > 1})
    usable = {}
    for question, model, text, version in found:
        # It holds for a later wording, such as a typo's fix, but not for one that it came after.
        until = wordings[question][:version]
        replaced = set(until) - set(until[-1:])
        if not replaced or fingerprint(questions[revisions[question]][1]) not in replaced:
            usable[revisions[question], model] = text
    return usable


def _wordings(question_ids: set[int]) -> dict[int, list[str]]:
    """Of each version, oldest first."""
    found = defaultdict(list)
    revisions = QuestionRevision.objects.filter(question__in=question_ids).order_by("number")
    for _, text, question in _as_text(revisions, "question"):
        found[question].append(fingerprint(QuestionContent.model_validate_json(text)))
    return found


def _traces(plan: Plan, questions: Iterable[QuestionContent]) -> dict[tuple[int, str], str]:
    if not (files := [model.traces_id for model in plan.models.values() if model.traces_id]):
        return {}
    found = Trace.objects.filter(file__in=files, md5__in={md5(q.text) for q in questions})
    return {(file, key): text for file, key, text in found.values_list("file", "md5", "text")}


def _add_own_work(jobs: list[Job], response_ids: dict[int, int]) -> None:
    usable = Response.objects.filter(id__in=response_ids.values(), fault="")
    responses = {row[3]: Call(*row) for row in usable.values_list("key", "text", "cut_off", "id")}
    settled = defaultdict(set)
    trait_faults: dict[int, dict[int, tuple[int, str]]] = defaultdict(dict)
    stored = Result.objects.filter(trial__in=response_ids).exclude(reason__in=FAULTS)
    for trial_id, pairing_id, flags, id_, marks in stored.values_list(
        "trial", "pairing", "flags", "id", "marks"
    ):
        settled[trial_id].add(pairing_id)
        if "trait_fault" in flags:
            trait_faults[trial_id][pairing_id] = (id_, marks)
    for job in jobs:
        job.response = responses.get(response_ids.get(job.trial_id, 0))
        job.begun_before = job.trial_id in response_ids
        job.settled = frozenset(settled[job.trial_id])
        job.trait_faults = trait_faults[job.trial_id]


def _add_reused_responses(plan: Plan, jobs: list[Job]) -> None:
    earlier = Trial.objects.filter(
        run=plan.reuses, key__in={job.key for job in jobs}, response__fault=""
    )
    columns = ("key", "question__key", "response__text", "response__cut_off", "response")
    found: dict[str, dict[str, Call]] = defaultdict(dict)
    for key, question_key, text, cut_off, response_id in earlier.values_list(*columns):
        found[key][question_key] = Call(key, text, cut_off, response_id)
    for job in jobs:
        if same := found.get(job.key):
            # Two questions with the same wording each keep their own response.
            job.response = same.get(job.question_key) or next(iter(same.values()))


def _add_judgements(jobs: list[Job]) -> None:
    ids = {job.response.id for job in jobs if job.response}
    usable = Judgement.objects.filter(response__in=ids, fault="")
    found: dict[int | None, dict[str, Call]] = defaultdict(dict)
    for response_id, key, text, id_ in usable.values_list("response", "key", "text", "id").order_by(
        "-id"
    ):
        found[response_id][key] = Call(key, text, False, id_)
    for job in jobs:
        if job.response:
            job.judgements = dict(found[job.response.id])
