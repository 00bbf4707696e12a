"""Saves an edit that started from an older version, by merging it with what was saved since."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from studio.actions.questions import Edit, EditConflictError, edit_question
from studio.actions.rubrics import RubricConflictError, save_rubric
from studio.errors import InputError
from studio.merge import documents
from studio.models import Benchmark, Question, RubricRevision, TemplateRevision, User
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Rubric

_STATE = re.compile(r"([0-9]{1,9})(?::([0-9]{1,18}):([0-9]{1,9}))?")
_UNKNOWN_BASE = "The version that this form was opened on does not exist. Reload the page."


class StoredVersion(NamedTuple):
    content: QuestionContent
    template: TemplateContent | None
    template_id: int | None


def load_base_version(question: Question, based_on: str) -> StoredVersion:
    """Return the version to read a posted form against. An unknown one is refused on saving."""
    return _load_version(question, based_on) or _get_current_version(question)


def _get_current_version(question: Question) -> StoredVersion:
    template = question.template.revision.content if question.template else None
    return StoredVersion(question.revision.content, template, question.template_id)


def _load_version(question: Question, state: str) -> StoredVersion | None:
    """Return `question` as it was when `Question.state` was `state`, or None if it never was."""
    if state == question.state:
        return _get_current_version(question)
    match = _STATE.fullmatch(state)
    if not (match and (revision := question.revisions.filter(number=match[1]).first())):
        return None
    if not match[2]:
        return StoredVersion(revision.content, None, None)
    template_revision = TemplateRevision.objects.filter(
        template__benchmark=question.benchmark, template=int(match[2]), number=match[3]
    ).first()
    if not template_revision:
        return None
    return StoredVersion(revision.content, template_revision.content, int(match[2]))


def save_merged_question(
    question: Question,
    edit: Edit,
    choices: Mapping[str, str],
    by: User | None,
    check_edit: Callable[[Question, Edit], None] = lambda latest, merged: None,
) -> Question:
    """Raise MergeConflictError if a conflict has no entry in `choices`.

    `check_edit` sees the merged edit before it is saved, and can refuse it by raising.
    """
    while True:
        merged = _rebase_edit(question, edit, choices)
        check_edit(question, merged)
        try:
            return edit_question(question, merged, by)
        except EditConflictError as conflict:
            question = conflict.latest


def _rebase_edit(latest: Question, edit: Edit, choices: Mapping[str, str]) -> Edit:
    if edit.based_on == latest.state:
        return edit
    if not (base := _load_version(latest, edit.based_on)):
        raise InputError(_UNKNOWN_BASE)
    content, template, template_id = documents.merge_and_load(
        documents.dump_question(*base),
        documents.dump_question(*_get_current_version(latest)),
        documents.dump_question(edit.content, edit.template, base.template_id),
        choices,
        documents.load_question,
    )
    # The edit must not reach the questions of a template that it was not made on.
    detach = edit.detach or template_id != latest.template_id
    return replace(edit, content=content, template=template, based_on=latest.state, detach=detach)


def load_rubric_version(benchmark: Benchmark, number: int) -> Rubric:
    revision = RubricRevision.objects.filter(benchmark=benchmark, number=number).first()
    return revision.content if revision else Rubric()


def save_merged_rubric(
    benchmark: Benchmark, rubric: Rubric, based_on: int, choices: Mapping[str, str], by: User | None
) -> None:
    """Raise MergeConflictError if a conflict has no entry in `choices`."""
    base, mine = map(documents.dump_rubric, (load_rubric_version(benchmark, based_on), rubric))
    while True:
        latest = RubricRevision.latest_of(benchmark)
        theirs = documents.dump_rubric(latest.content if latest else Rubric())
        merged = documents.merge_and_load(base, theirs, mine, choices, documents.load_rubric)
        with suppress(RubricConflictError):
            return save_rubric(benchmark, merged, by, latest.number if latest else 0)
