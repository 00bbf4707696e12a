"""Fields drafted by a model, for one question or a selection."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import batched
from typing import Any

from studio.actions import activity
from studio.actions.questions import Edit, EditConflictError, edit_question
from studio.errors import InputError
from studio.models import Errand
from studio.models.benchmarks import QuestionSet
from studio.scoring.draft import Draft
from studio.scoring.question import QuestionContent
from studio.text import counted
from verification.bench.desk import JUDGE, Desk
from verification.bench.errands import desk_for
from verification.engine.session import Wanted
from verification.judging import drafting
from verification.judging.reasons import LABELS

BATCH = 100


def draftable(questions: QuestionSet, replace: bool) -> QuestionSet:
    """Fields that are there are replaced only when the person has asked for that."""
    return (questions if replace else questions.filter(template=None)).exclude(reference="")


def propose(desk: Desk, questions: Sequence[QuestionContent]) -> list[Draft | str]:
    """For each question, the judge's draft or why there is none."""
    if not desk.models.judge:
        raise InputError("Choose a judge under Models. It writes the draft.")
    by, wanted = desk.models.judge.name, []
    for question in questions:
        request, read = drafting.request(question), partial(drafting.read, question=question, by=by)
        wanted.append(Wanted(desk.plan.key(JUDGE, request, 1), JUDGE, request, read))
    calls = desk.fetch(wanted)
    return [
        f"{LABELS[call.fault]}. {call.detail}".strip()
        if (call := calls[one.key]).fault
        else drafting.read(call.text, question, by)
        for one, question in zip(wanted, questions, strict=True)
    ]


def draft_one(desk: Desk, question: QuestionContent) -> Draft:
    if not question.reference.strip():
        raise InputError("Write a reference answer first. The draft is made from it.")
    [draft] = propose(desk, [question])
    if isinstance(draft, str):
        raise InputError(f"There is no draft. {draft}")
    return draft


def draft_selection(
    errand: Errand, benchmark: str, chosen: dict[str, Any], ids: list[int], replace: bool
) -> str:
    outcomes: Counter[str] = Counter()
    with desk_for(benchmark, chosen) as desk, activity.as_one():
        for number, batch in enumerate(batched(ids, BATCH)):
            errand.advance(number * BATCH, len(ids))
            chosen_ones = (
                desk.benchmark.live_questions().filter(id__in=batch).select_related("template")
            )
            questions = list(draftable(chosen_ones, replace))
            drafts = propose(desk, [question.revision.content for question in questions])
            for question, draft in zip(questions, drafts, strict=True):
                if isinstance(draft, str):
                    outcomes[draft] += 1
                    continue
                content = draft.applied_to(question.revision.content)
                try:
                    edit = Edit(content, draft.template, question.state, detach=True)
                    edit_question(question, edit, errand.created_by)
                    outcomes[""] += 1
                except EditConflictError:
                    outcomes["Someone edited the question meanwhile."] += 1
    drafted = outcomes.pop("", 0)
    said = f"Drafted fields for {counted(drafted, 'question')}."
    if drafted:
        activity.record(desk.benchmark, activity.Kind.QUESTIONS, said, errand.created_by)
    if outcomes:
        said += f" {outcomes.total():,} got no draft. {outcomes.most_common(1)[0][0]}"
    if outcomes and not drafted:
        raise InputError(said)
    return f"{said} A draft is ready once a person accepts it."
