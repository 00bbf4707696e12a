"""Which columns of a table reach the model, and the prompt of a sample row."""

from collections.abc import Iterable
from itertools import islice

from studio.formats.cells import unpacked
from studio.formats.columns import SENT_ROLES, Roles
from studio.formats.limits import Problems
from studio.formats.records import Records
from studio.formats.rows import PromptReport
from studio.scoring.prompt import ChatMessage, build_prompt
from studio.scoring.question import QuestionContent

_SAMPLED_ROWS = 50


def report_columns(records: Records, roles: Roles) -> PromptReport:
    sample = [record for _, record in islice(records.read(Problems()), _SAMPLED_ROWS)]
    used = {path for path, role in roles.given if role not in ("ignored", "attachments")}
    parents = {path[0] for path in used if path[1:]}
    unsent: list[str] = []
    for column in records.columns:
        objects = [v for record in sample if isinstance(v := unpacked(record.get(column)), dict)]
        if column in parents or (column == "metadata" and objects and (column,) not in used):
            keys = {key: None for value in objects for key in value}
            used_keys = {path[1] for path in used if path[0] == column and path[1:]}
            unsent += [f"{column}.{key}" for key in keys if key not in used_keys]
        elif (column,) not in used and (not roles.are_cells or any(column in r for r in sample)):
            unsent.append(column)
    sent = [".".join(path) for path, role in roles.given if role in SENT_ROLES]
    return PromptReport(sent, unsent)


def build_sample_prompt(contents: Iterable[QuestionContent]) -> list[ChatMessage]:
    sample = islice(contents, _SAMPLED_ROWS)
    return next((build_prompt(content) for content in sample if not content.unsent_attachments), [])
