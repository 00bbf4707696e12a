"""Reads each cell of a record by its column's role."""

from collections import defaultdict
from string import ascii_uppercase
from typing import Any

import orjson

from studio.formats import cells, promptfoo
from studio.formats.column_names import lists_every_answer
from studio.formats.columns import Path, Roles, cell_at, without
from studio.formats.expectations import final_value, from_answer, read_template
from studio.formats.inputs import InputReader
from studio.formats.limits import MAX_ID_CHARACTERS, RowError, Tally
from studio.formats.options import label_to_letter, parse_options, parse_selection, shuffle_options
from studio.formats.records import Record
from studio.formats.rows import Answer, Draft, NamedTemplate, TableOptions, lone_field
from studio.formats.spreadsheets import CUT_MARK
from studio.formats.totals import is_total_label
from studio.scoring import patterns
from studio.scoring.base import UnreadableError
from studio.scoring.question import QuestionContent
from studio.scoring.values import read_boolean
from studio.text import listed, quoted

TAG_SEPARATORS = "\n|;,"
BENCH_PARTS = ("pins", "reference_pinned", "drafted_by")
_VERDICTS: dict[str, bool | None] = dict.fromkeys(["", "nan", "n/a", "na"])
_VERDICTS |= dict.fromkeys(["pass", "passed", "correct", "y", "1.0"], True)
_VERDICTS |= dict.fromkeys(["fail", "failed", "incorrect", "n", "0.0"], False)


class RowReader:
    """For one pass over a file. With `updates`, a row may lack what a stored question has."""

    def __init__(self, roles: Roles, options: TableOptions, updates: bool) -> None:
        self.roles, self._answer_pattern, self._updates = roles, options.answer_pattern, updates
        self._allows_selection = options.check in (None, "choice") and not roles.template
        # An export holds an attachment as metadata, and names it in a column of its own.
        ignored = [] if roles.template else roles.metadata
        self._ignored_columns = tuple(".".join(path) for path in ignored)
        self._passing_label = options.passing_label
        self._whole_columns = {path[0] for path in roles.paths() if len(path) == 1}
        self._inner_paths = [path for path in roles.paths() if len(path) > 1]
        self._template_above: NamedTemplate | None = None
        # Warnings, each with a place for the rows that it is about.
        self.notes: defaultdict[str, Tally] = defaultdict(Tally)

    def read(self, line: int, record: Record) -> Draft:
        roles = self.roles
        key = cells.as_text(cell_at(record, roles.id), "id").strip() if roles.id else ""
        if len(key) > MAX_ID_CHARACTERS:
            raise RowError(f"The id is longer than {MAX_ID_CHARACTERS} characters.")
        inputs = InputReader(roles, record)
        draft = Draft(line, key, inputs.read_parts(needs_question=not (key and self._updates)))
        text = draft.parts.get("text", "")
        draft.key_text = inputs.question_text if inputs.question_text.strip() else text
        draft.ignored_columns = self._ignored_columns
        if is_total_label(text):
            self.notes["What looks like a total in {} was read as a question."].add(line)
        if names := draft.parts.get("unsent_attachments"):
            self.notes[_describe_attachment(names[0])].add(line)
        self._lists(record, draft.parts)
        self._answer(record, draft, self._read_options(record, draft))
        if roles.distractors:
            self._read_distractors(record, draft)
        if len(draft.parts.get("options", ())) > len(ascii_uppercase):
            raise RowError(f"There are more than {len(ascii_uppercase)} options.")
        if roles.bench and roles.bench[0] in record:
            draft.parts |= _bench(cell_at(record, roles.bench))
        if roles.unused_expected:
            draft.unused_expected = _read_object(record, roles.unused_expected)
        if roles.revision and roles.revision[0] in record:
            draft.revision_marker = cells.as_text(cell_at(record, roles.revision), "revision")
        self._metadata(record, draft, inputs.retained_paths)
        if roles.responses or roles.labels:
            self._recordings(record, draft)
        if roles.expected or roles.settings:
            draft.expected = _cells(record, roles.expected)
            draft.settings = _cells(record, roles.settings)
        if roles.template:
            self._own_template(record, roles.template, draft)
        elif roles.assertions:
            self._assertions(record, draft)
        return draft

    def _lists(self, record: Record, parts: dict[str, Any]) -> None:
        roles = self.roles
        for path in roles.tags:
            if path[0] in record:
                cell = cell_at(record, path)
                if path[0].lower().startswith(promptfoo.METADATA) and isinstance(cell, str):
                    cell = promptfoo.split(cell)
                tags = parts.get("tags", []) + cells.split(cell, "tag", TAG_SEPARATORS)
                is_verbatim = self._is_exported_list(cell)
                parts["tags"] = tags if is_verbatim else list(dict.fromkeys(filter(None, tags)))
        for part, empty in (("examples", ()), ("traits", ()), ("overrides", dict[str, Any]())):
            if (path := getattr(roles, part)) and path[0] in record:
                parts[part] = cells.unpacked(cell_at(record, path)) or empty

    def _is_exported_list(self, cell: object) -> bool:
        """A JSON list in an export keeps blank and repeated items: the content hash has them."""
        return bool(self.roles.template) and isinstance(cells.unpacked(cell), list)

    def _read_options(self, record: Record, draft: Draft) -> list[str]:
        """Return the labels that the file gives the options."""
        roles = self.roles
        if not (roles.options and roles.options[0][0] in record):
            return []
        values = [cell_at(record, path) for path in roles.options]
        draft.parts["options"], labels = parse_options(values, self._is_exported_list(values[0]))
        draft.option_columns = len(roles.options) if roles.options[1:] else None
        if len(draft.parts["options"]) == 1:
            self.notes["There is only one option in {}. Separate options by “|”."].add(draft.line)
        if roles.option_labels:
            return cells.split(cell_at(record, roles.option_labels), "option label")
        return labels

    def _read_distractors(self, record: Record, draft: Draft) -> None:
        values = [cell_at(record, path) for path in self.roles.distractors]
        distractors = cells.as_texts(
            cells.split(values[0], "option") if len(values) == 1 else values, "option"
        )
        if not distractors:
            return
        answer = draft.answer.value if draft.answer else ""
        options = shuffle_options(draft.parts.get("text", draft.key), answer, distractors)
        draft.parts["options"] = options
        if draft.answer and len(options) <= len(ascii_uppercase):
            draft.answer.options = options
            draft.answer.letter = ascii_uppercase[options.index(answer.strip())]
            self.notes["The answer is shuffled in among the wrong options in {}."].add(draft.line)

    def _read_answer_cell(self, record: Record, draft: Draft) -> object:
        cell = cell_at(record, self.roles.answer) if self.roles.answer else None
        if self.roles.template or not isinstance(cell, str) or not cell.startswith(("[", "array(")):
            return cell
        # Without options, a list of numbers is one answer, such as the interval [0, 1].
        options = draft.parts.get("options", ())
        items = cells.unpacked(cell) if options else cells.unpacked_texts(cell)
        if not items or not isinstance(items, list) or cell in options:
            return cell
        if not options:
            self.notes["The answer was read as a list of accepted answers in {}."].add(draft.line)
        return items

    def _answer(self, record: Record, draft: Draft, option_labels: list[str]) -> None:
        roles, parts = self.roles, draft.parts
        cell, options = self._read_answer_cell(record, draft), parts.get("options", [])
        accepted, others, selection = cells.as_texts(cell, "answer"), [], []
        if options and accepted and self._allows_selection:
            items = [label_to_letter(answer, option_labels) for answer in accepted]
            selection = parse_selection(items, options)
            accepted = [", ".join(selection)] if selection and accepted[1:] else accepted
        if roles.alternatives and roles.alternatives[0] in record:
            listing = cell_at(record, roles.alternatives)
            others = cells.split(listing, "accepted answer")
            if not self._is_exported_list(listing):
                others = [text for text in others if text.strip()]
            parts["alternatives"] = others
        if roles.answer and roles.answer[0] in record:
            parts["reference"] = accepted[0] if accepted else ""
            if isinstance(cell, list) and not roles.answer[1:]:
                parts.setdefault("alternatives", [])
        elif self._updates and not (
            roles.alternatives and lists_every_answer(roles.alternatives[-1])
        ):
            return
        if (accepted[1:] or others) and (accepted[1:] or not roles.template):
            parts["reference"], *parts["alternatives"] = dict.fromkeys(accepted + others)
        if not (reference := parts.get("reference")):
            return
        if self._answer_pattern:
            found = patterns.last_match(self._answer_pattern, reference)
            if not found or not (value := found[0]):
                raise RowError(f"The answer pattern finds nothing in {quoted(reference)}.")
        elif (value := final_value(reference)) != reference.strip():
            self.notes["The expected value is what follows “####” in {}."].add(draft.line)
        value = label_to_letter(value, option_labels)
        draft.answer = Answer(value, parts.get("alternatives", []), options, "", tuple(selection))

    def _metadata(self, record: Record, draft: Draft, retained_paths: list[Path]) -> None:
        rest = {name: cell for name, cell in record.items() if name not in self._whole_columns}
        for path in self._inner_paths:
            rest = without(rest, path)
        for path in retained_paths:
            if not cells.is_blank(cell := cell_at(record, path)):
                rest[".".join(path)] = cell
        if self.roles.template and self.roles.are_cells:
            # Our own files have a column for each name that any question has.
            draft.blank_metadata = tuple(name for name, cell in rest.items() if cell == "")
            rest = {name: cell for name, cell in rest.items() if cell != ""}
        if isinstance(nested := rest.get("metadata"), dict):
            beside = without(rest, ("metadata",))
            rest = beside | nested if beside.keys().isdisjoint(nested) else rest
        if self.roles.packed:
            rest = _read_object(record, self.roles.packed) | rest
        draft.parts["metadata"] = (
            promptfoo.with_plain_names(rest) if self.roles.assertions else rest
        )

    def _recordings(self, record: Record, draft: Draft) -> None:
        for model, path in self.roles.responses.items():
            if texts := cells.as_texts(cell_at(record, path), "response"):
                draft.responses[model] = texts[0]
        for model, cell in _cells(record, self.roles.labels).items():
            draft.labels[model] = verdict = read_label(cell, self._passing_label)
            if verdict is not None and model not in draft.responses and not self._updates:
                self.notes["A label has no response in {}, and was left out."].add(draft.line)

    def _own_template(self, record: Record, path: Path, draft: Draft) -> None:
        draft.is_cut = self.roles.are_cells and f"{CUT_MARK}\0" in "\0".join([*record.values(), ""])
        if draft.is_cut:
            note = "A cell was cut to fit a spreadsheet in {}. A CSV export has the whole text."
            self.notes[note].add(draft.line)
        if not cells.is_blank(cell := cell_at(record, path)):
            text = cell if isinstance(cell, str) else orjson.dumps(cell).decode()
            self._template_above, draft.names_template = read_template(text), True
        draft.template = template = self._template_above
        # The commonest case by far, and one that needs no look at the question as a whole.
        lone = lone_field(template.content) if template else None
        if lone and not (self._updates or draft.expected):
            value = from_answer(lone, draft.answer)
            draft.settled = {} if value is None else {lone.id: value}

    def _assertions(self, record: Record, draft: Draft) -> None:
        assertions = []
        for path in self.roles.assertions:
            if not (typed := cells.as_text(cell_at(record, path), "assertion").strip()):
                continue
            assertion = promptfoo.with_variables(typed, record)
            for setting in self.roles.assertion_settings:
                value = cells.as_text(cell_at(record, setting), "threshold")
                assertion = promptfoo.apply_setting(assertion, path[0], setting[0], value)
            assertions.append(assertion)
            negated, kind, _, value = promptfoo.parsed(assertion)
            if not promptfoo.equivalent(assertion):
                draft.parts["metadata"][path[0]] = typed
                note = f"“{kind}” has no equivalent here, so in {{}} it is only kept as metadata."
                self.notes[note].add(draft.line)
            elif kind == "equals" and not negated and not draft.answer:
                draft.parts["reference"] = value
        if assertions:
            cell = self.roles.threshold and cell_at(record, self.roles.threshold)
            threshold = promptfoo.parse_threshold(cells.as_text(cell, "threshold"))
            draft.template, draft.settled = promptfoo.template_of(tuple(assertions), threshold)
            draft.names_template = True


def read_label(cell: object, passing: str | None = None) -> bool | None:
    text = cells.as_text(cell, "label").strip().lower()
    if passing and _VERDICTS.get(text, True) is not None:
        return text == passing.strip().lower()
    try:
        return _VERDICTS[text] if text in _VERDICTS else read_boolean(text)
    except UnreadableError:
        advice = "Name the one that means pass (--passing-label)."
        raise RowError(f"The label {quoted(cell)} is neither yes nor no. {advice}") from None


def _describe_attachment(column: str) -> str:
    name = quoted(column, 40).replace("{", "{{").replace("}", "}}")
    return (
        f"{name} holds an attachment in {{}}. Models are sent text only, so runs leave such a "
        "question out. If the text is enough, keep the column as metadata (--ignore)."
    )


def _read_object(record: Record, path: Path) -> dict[str, Any]:
    if not isinstance(value := cells.unpacked(cell_at(record, path)) or {}, dict):
        raise RowError(f"{path[0]}: {quoted(value)} is not a JSON object.")
    return value


def _bench(cell: object) -> dict[str, Any]:
    given = cells.unpacked(cell) or {}
    if not isinstance(given, dict) or given.keys() - BENCH_PARTS:
        raise RowError(f"{quoted(cell)} is not a JSON object of {listed(BENCH_PARTS)}.")
    return {
        part: given.get(part, QuestionContent.model_fields[part].default) for part in BENCH_PARTS
    }


def _cells(record: Record, paths: dict[Any, Path]) -> dict[Any, Any]:
    return {name: cell_at(record, path) for name, path in paths.items() if path[0] in record}
