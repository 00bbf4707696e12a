"""Importing a table into a benchmark that has questions already. Rows are matched by id."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from typing import BinaryIO

from django.db.models import Count
from pydantic import BaseModel, Field

from studio.actions import activity, staging
from studio.actions.export_conflicts import (
    ExportHistory,
    drop_superseded_recordings,
    has_unedited_recordings,
)
from studio.actions.exports import named_templates, recordings
from studio.actions.staging import Change, Recorded, Stored
from studio.actions.tables import BATCH_ROWS, OnProgress
from studio.errors import InputError
from studio.formats import differences
from studio.formats.differences import Difference
from studio.formats.expectations import completed
from studio.formats.files import TableFile
from studio.formats.limits import Problems, RowError, Tally
from studio.formats.prompt_report import build_sample_prompt, report_columns
from studio.formats.questions import Table, shortfall
from studio.formats.rows import Draft, NamedTemplate, PromptReport, TableOptions
from studio.models import Benchmark, Label, Merge, QuestionRevision, User
from studio.scoring.question import QuestionContent
from studio.text import counted, quoted, storable

SHOWN_OF_EACH = 25
_SUPERSEDED = (
    "The file holds an older version of the question in {}, so the newer one stays. "
    "To overwrite it, give the row an empty studio:revision."
)
_SUPERSEDED_RECORDING = "A response or label of {} is newer here than in the export, and stays."


class Shown(BaseModel):
    key: str
    text: str
    # Empty for a new question.
    differences: list[Difference] = []


class Changes(BaseModel):
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    first_added: list[Shown] = []
    first_changed: list[Shown] = []
    warnings: list[str] = []
    report: PromptReport = Field(default_factory=PromptReport)
    # Differs if the file would now do anything else, or to a question that was edited since.
    fingerprint: str = ""

    def sentence(self, verb: str = "") -> str:
        added = f"{counted(self.added, 'question')} {verb}added"
        return f"{added}, {self.changed:,} changed and {self.unchanged:,} the same."


def compare_file(
    benchmark: Benchmark,
    stream: BinaryIO,
    filename: str,
    options: TableOptions,
    on_progress: OnProgress = lambda done, total: None,
) -> Changes:
    """What `merge` would do."""
    return compare(benchmark, _table(stream, filename, options), on_progress)


def compare(
    benchmark: Benchmark,
    table: Table,
    on_progress: OnProgress = lambda done, total: None,
    on_changes: Callable[[list[Change]], None] = lambda changes: None,
) -> Changes:
    comparison, done = _Comparison(benchmark, table), 0
    for drafts in batched(table.drafts(), BATCH_ROWS):
        on_changes(list(comparison.changes(drafts)))
        on_progress(done := done + len(drafts), table.count)
    return comparison.summary()


def merge(
    benchmark: Benchmark,
    stream: BinaryIO,
    filename: str,
    options: TableOptions,
    by: User | None = None,
    seen: str | None = None,
    on_progress: OnProgress = lambda done, total: None,
    on_publish: Callable[[], None] = lambda: None,
) -> Changes:
    """All or nothing. With `seen`, only if the changes still have that fingerprint."""
    table = _table(stream, filename, options)
    stage = staging.Stage(Merge.objects.create(benchmark=benchmark))
    try:
        changes = compare(benchmark, table, on_progress, stage.add)
        if seen not in (None, changes.fingerprint):
            raise InputError(
                "The benchmark has been edited since this preview was made, so nothing was saved. "
                "Look over the changes again."
            )
        stage.publish(by, on_publish, options.random_labels)
        said = f"Imported {quoted(filename)}: {changes.sentence()}"
        activity.record(benchmark, activity.Kind.QUESTIONS, storable(said), by)
    finally:
        stage.merge.delete()
    return changes


def usual_template(benchmark: Benchmark) -> tuple[int, NamedTemplate] | None:
    """The one that most of the questions with a template have, if any is."""
    questions = benchmark.live_questions().exclude(template=None)
    counts = questions.values_list("template").annotate(count=Count("id")).order_by("-count")
    for template, count in counts[:1]:
        if 2 * count > questions.count():
            return template, named_templates([template])[template]
    return None


def _table(stream: BinaryIO, filename: str, options: TableOptions) -> Table:
    return Table(TableFile(stream, filename).records(options), options, updates=True)


class _Comparison:
    def __init__(self, benchmark: Benchmark, table: Table) -> None:
        self._benchmark, self._table = benchmark, table
        self._usual = usual_template(benchmark)
        self._problems = Problems(table.records.unit)
        self._notes: defaultdict[str, Tally] = defaultdict(Tally)
        self._first_shortfall = ""
        self._history = ExportHistory(benchmark, table)
        self._outdated_labels: set[tuple[int, str]] = set()
        self._hash = hashlib.sha256()
        self._summary = Changes(report=report_columns(table.records, table.roles))

    def changes(self, drafts: Sequence[Draft]) -> Iterator[Change]:
        stored = self._stored([draft.key for draft in drafts])
        self._history.load_batch(drafts, stored)
        if self._table.roles.labels:
            self._outdated_labels = _find_outdated_labels(stored.values())
        for draft in drafts:
            try:
                change = self._change(draft, stored.get(draft.key))
            except RowError as error:
                self._problems.add(draft.line, error)
                continue
            if not change or (change.old and not (change.is_revised or change.recorded)):
                self._summary.unchanged += 1
                continue
            self._note(draft.line, change)
            yield change

    def summary(self) -> Changes:
        self._problems.raise_if_any()
        summary, warnings = self._summary, list(self._table.warnings)
        if not self._table.roles.id and summary.added:
            warnings.append(
                "The file has no id column, so a row matches only a question that was imported "
                "with the same text and no id. Any other row is added."
            )
        warnings += [note.replace("{}", str(rows), 1) for note, rows in self._notes.items()]
        summary.warnings, summary.fingerprint = warnings, self._hash.hexdigest()
        return summary

    def _stored(self, keys: list[str]) -> dict[str, Stored]:
        questions = self._benchmark.live_questions().filter(key__in=keys).order_by()
        rows = list(questions.contents("key", "id", "version", "status", "template"))
        templates = named_templates(row[4] for row in rows)
        roles = self._table.roles
        recorded = recordings(row[1] for row in rows if roles.responses or roles.labels)
        return {
            key: Stored(pk, version, status, shared, templates.get(shared), content, recorded[pk])
            for key, pk, version, status, shared, content in rows
        }

    def _change(self, draft: Draft, old: Stored | None) -> Change | None:
        """Return None for the unedited row of a question that was deleted since its export."""
        if draft.is_cut and old:
            raise RowError(
                "A cell was cut to fit a spreadsheet, and would replace the whole text. Delete its "
                "row or its column, or export as CSV."
            )
        if not self._history.is_superseded(draft, old):
            template_id, template = self._template(draft, old)
            content = completed(
                draft, template.content if template else None, old.content if old else None
            )
        else:
            self._notes[_SUPERSEDED].add(draft.line)
            if not old:
                return None
            template_id, template, content = old.template_id, old.template, old.content
        recorded = self._compare_recordings(draft, old, content)
        return Change(draft.key, old, content, template_id, template, recorded)

    def _compare_recordings(
        self, draft: Draft, old: Stored | None, content: QuestionContent
    ) -> Recorded:
        """Return the responses and labels to store."""
        # Neither an export's copy of a label nor a row that changes the question confirms it.
        confirms_labels = bool(
            old
            and self._outdated_labels
            and content.differs_only_in_notes(old.content)
            and not has_unedited_recordings(draft)
        )
        if old and drop_superseded_recordings(draft, old):
            self._notes[_SUPERSEDED_RECORDING].add(draft.line)
        recorded, before = {}, old.recorded if old else {}
        for model in dict.fromkeys([*draft.responses, *draft.labels]):
            text, verdict = before.get(model, ("", None))
            if (given := draft.responses.get(model, text)) != text:
                verdict = None  # It was about another response.
            now = given, draft.labels.get(model, verdict)
            is_confirmed = confirms_labels and old and (old.id, model) in self._outdated_labels
            is_restated = draft.labels.get(model) is not None and (
                is_confirmed or self._table.options.random_labels
            )
            if given and (is_restated or now != before.get(model)):
                recorded[model] = now
            elif not given and now[1] is not None:
                self._notes["A label has no response in {}, and was left out."].add(draft.line)
        return recorded

    def _template(
        self, draft: Draft, old: Stored | None
    ) -> tuple[int | None, NamedTemplate | None]:
        """With its id, if it is known to be stored."""
        kept = (old.template_id, old.template) if old else (None, None)
        is_ours = bool(self._table.roles.template)
        if old and not draft.names_template and (old.template or is_ours or not draft.answer):
            return kept
        if not draft.names_template and not (is_ours and draft.template) and self._usual:
            return self._usual
        if kept[1] and draft.template and kept[1].digest == draft.template.digest:
            return kept
        return None, draft.template

    def _note(self, line: int, change: Change) -> None:
        summary, old, content = self._summary, change.old, change.content
        template = change.template.content if change.template else None
        self._hash.update(change.fingerprint().encode())
        summary.report.sample_prompt = summary.report.sample_prompt or build_sample_prompt(
            [content]
        )
        shown = Shown(key=change.key, text=content.text[:200])
        if old is None:
            summary.added += 1
            summary.first_added += [shown] * (summary.added <= SHOWN_OF_EACH)
        else:
            summary.changed += 1
            if summary.changed <= SHOWN_OF_EACH:
                shown.differences = _differences(old, change)
                summary.first_changed.append(shown)
            if differences.keeps_old_value(old.content, content, template):
                note = "The answer changes in {}, but the expected value is set apart and stays."
                self._notes[note].add(line)
        if lack := shortfall(content, template):
            self._first_shortfall = self._first_shortfall or lack
            note = "{} cannot be scored, and will be drafts. " + self._first_shortfall
            self._notes[note].add(line)


def _find_outdated_labels(questions: Iterable[Stored]) -> set[tuple[int, str]]:
    """Return the question id and model of each latest label that predates a change of content."""
    revised = {question.id: question for question in questions if question.version > 1}
    labels = Label.objects.filter(question__in=revised).order_by("id")
    latest = {
        row[:2]: row[2] for row in labels.values_list("question", "recorded_model", "revision")
    }
    revisions = QuestionRevision.objects.in_bulk(set(latest.values()))
    return {
        (question_id, model)
        for (question_id, model), revision_id in latest.items()
        if not revised[question_id].content.differs_only_in_notes(revisions[revision_id].content)
    }


def _differences(old: Stored, change: Change) -> list[Difference]:
    before, after = (t.content if t else None for t in (old.template, change.template))
    found = differences.differences(old.content, change.content, after)
    if change.is_retemplated:
        was, now = map(differences.template_summary, (before, after))
        found.append(
            differences.difference("Template", was, now + " (other details)" * (was == now))
        )
    for model, recording in change.recorded.items():
        if recording == old.recorded.get(model):
            found.append(differences.difference(f"Label of {model}", "Earlier label", recording[1]))
        pairs = zip(
            ("Response", "Label"), old.recorded.get(model, ("", None)), recording, strict=True
        )
        found += [
            differences.difference(f"{what} of {model}", a, b) for what, a, b in pairs if a != b
        ]
    return found
