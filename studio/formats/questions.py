"""Questions from a table. The whole file is checked before the first is given."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from pydantic import ValidationError

from studio.errors import InputError, problems_by_path, reported
from studio.formats import cells
from studio.formats.drafts import RowReader
from studio.formats.expectations import completed
from studio.formats.fields import ColumnFields
from studio.formats.files import TableFile
from studio.formats.guessing import assign_roles
from studio.formats.limits import Problems, RowError, Tally
from studio.formats.prompt_report import build_sample_prompt, report_columns
from studio.formats.records import Records, check_length
from studio.formats.rows import Draft, QuestionRow, QuestionTable, TableOptions
from studio.formats.totals import skip_total_rows
from studio.scoring import patterns
from studio.scoring.base import UncheckableError
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.text import quoted


def read_questions(stream: BinaryIO, filename: str, options: TableOptions) -> QuestionTable:
    """Raises InputError unless the whole file is sound. Keep `stream` open to read `rows`."""
    return Table(TableFile(stream, filename).records(options), options).questions()


def shortfall(content: QuestionContent, template: TemplateContent | None) -> str:
    """Why a question cannot be scored, if it cannot."""
    if template is None:
        return "It has no fields."
    try:
        return next(iter(template.for_question(content).problems(content)), "")
    except ValidationError as error:
        return problems_by_path(error)[0]


class Table:
    """Sound records. With `updates`, they are for a benchmark that has questions already."""

    def __init__(self, records: Records, options: TableOptions, updates: bool = False) -> None:
        _check_patterns(options)
        self.records, self.options, self._updates = records, options, updates
        self.roles = assign_roles(records, options, updates)
        self._fields = ColumnFields(self.roles, options)
        self._lines_by_id: dict[str, int] = {}
        self._unready, self._first_lack = Tally(), ""
        self.count = 0
        self.warnings: list[str] = []
        self._check()

    def questions(self) -> QuestionTable:
        roles, shared = self.roles, self._fields.template
        holds_json = roles.examples or roles.traits or roles.overrides or roles.bench
        if not roles.template and (roles.settings or holds_json):
            self._check_shared_contents()
        if self._unready.count:
            drafts = f"{self._unready} cannot be scored, and will be drafts."
            self.warnings.append(f"{drafts} {self._first_lack}")
        report = report_columns(self.records, roles)
        report.sample_prompt = build_sample_prompt(row.content for row in self._rows())
        template = shared.content if shared else None
        return QuestionTable(template, self.count, self.warnings, self._rows(), report)

    def drafts(self) -> Iterator[Draft]:
        reader = RowReader(self.roles, self.options, self._updates)
        derived: Counter[str] = Counter()
        for line, record in skip_total_rows(self.records.read(Problems()), self.roles, Tally()):
            draft = reader.read(line, record)
            draft.key = draft.key or _derived_key(draft.key_text, derived, self._lines_by_id)
            if self._takes_shared_template(draft):
                draft.template, draft.names_template = self._fields.template, self._sets_check()
                if not self._updates or draft.names_template:
                    draft.settled = self._fields.expected(draft)
                    if self.options.answer_pattern and self._fields.compares_with_reference:
                        _narrow_reference(draft)
                elif draft.answer:
                    self._fields.reread(draft.answer)
            yield draft

    def _sets_check(self) -> bool:
        return bool(self.options.check or self.options.read_pattern)

    def _takes_shared_template(self, draft: Draft) -> bool:
        return not draft.names_template and not self.roles.template

    def _rows(self) -> Iterator[QuestionRow]:
        for draft in self.drafts():
            content = completed(draft, draft.template.content if draft.template else None)
            labels = {
                m: v for m, v in draft.labels.items() if v is not None and m in draft.responses
            }
            yield QuestionRow(draft.key, content, draft.template, draft.responses, labels)

    def _check(self) -> None:
        reader = RowReader(self.roles, self.options, self._updates)
        problems, unanswered, unit = Problems(self.records.unit), Tally(), self.records.unit
        any_passes, total_rows = False, Tally()
        for line, record in skip_total_rows(self.records.read(problems), self.roles, total_rows):
            self.count += 1
            check_length(self.count)
            try:
                draft = reader.read(line, record)
                any_passes = any_passes or any(draft.labels.values())
                if draft.key and (first := self._lines_by_id.setdefault(draft.key, line)) != line:
                    raise RowError(
                        f"The id {quoted(draft.key)} is also that of {unit.lower()} {first}."
                    )
                if self._takes_shared_template(draft):
                    self._fields.see(draft)
                    if not draft.answer and not self.roles.expected and self._fields.needs_answers:
                        unanswered.add(line)
                elif not self._updates:
                    self._check_content(draft)
            except RowError as error:
                problems.add(line, error)
            except UncheckableError as error:
                raise problems.error(f"{unit} {line}: {error}") from None
        if not self.roles.template:
            self._settle(problems)
        elif self._sets_check():
            raise problems.error(
                "The file's template column says how each question is checked. "
                "To choose another way, leave that column out."
            )
        problems.raise_if_any()
        if not self.count:
            raise InputError("The file has no questions.")
        if self.options.passing_label and not any_passes:
            raise InputError(f"No response has the label {quoted(self.options.passing_label)}.")
        self.warnings += self.records.warnings + self.roles.warnings
        if total_rows.count:
            self.warnings.append(f"What looks like a total in {total_rows} was left out.")
        self.warnings += [note.format(tally) for note, tally in reader.notes.items()]
        if not self._updates:
            self.warnings += self._fields.warnings + self._unanswered(unanswered)

    def _settle(self, problems: Problems) -> None:
        if not self._updates or self._sets_check():
            self._fields.settle(problems)
            if self._updates and not self._fields.template:
                raise problems.error("To change how questions are checked, give their answers too.")
            return
        # The benchmark's own templates have the say, so the columns need not make one.
        with suppress(InputError):
            self._fields.settle(misfits := Problems())
            if misfits:
                self._fields.template = None

    def _unanswered(self, rows: Tally) -> list[str]:
        if not rows.count:
            return []
        if self.roles.answer or self.roles.alternatives or self.roles.assertions:
            return [f"There is no answer in {rows}. Such a question is kept as a draft."]
        return ["No column looks like the answer (--answer), so nothing can be checked."]

    def _check_content(self, draft: Draft) -> None:
        template = draft.template.content if draft.template else None
        if lack := shortfall(completed(draft, template), template):
            self._unready.add(draft.line)
            self._first_lack = self._first_lack or lack

    def _check_shared_contents(self) -> None:
        """A pass of its own, since the shared template is known only after the last row."""
        problems = Problems(self.records.unit)
        for draft in self.drafts():
            try:
                self._check_content(draft)
            except RowError as error:
                problems.add(draft.line, error)
        problems.raise_if_any()


def _narrow_reference(draft: Draft) -> None:
    """To what the answer pattern took, which is what a judge should compare with."""
    if draft.answer and draft.answer.value != draft.parts["reference"]:
        draft.parts["metadata"].setdefault("whole answer", draft.parts["reference"])
        draft.parts["reference"] = draft.answer.value


def _check_patterns(options: TableOptions) -> None:
    for name, pattern in (("answer", options.answer_pattern), ("read", options.read_pattern)):
        with reported(f"--{name}-pattern"):
            if pattern:
                patterns.compile_pattern(pattern)


def _derived_key(text: str, derived: Counter[str], given_ids: dict[str, int]) -> str:
    words = cells.canonicalize_text(text)
    stem = hashlib.blake2b(words.encode(), digest_size=6).hexdigest()
    while True:
        count = derived[stem] = derived.get(stem, 0) + 1
        key = stem if count == 1 else f"{stem}-{count}"
        if key not in given_ids:
            return key
