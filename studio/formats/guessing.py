"""Assigns a role to each column: as the options say, or else as its name and values suggest."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import islice
from string import ascii_lowercase

from studio.errors import InputError
from studio.formats import column_names, promptfoo
from studio.formats.attachments import contains_media, is_attachment_column
from studio.formats.cells import unpacked
from studio.formats.column_names import PRIMARY_NAMES, SECONDARY_NAMES, fold_name
from studio.formats.columns import METADATA, REPEATABLE_ROLES, Path, Roles, cell_at
from studio.formats.limits import Problems
from studio.formats.records import Record, Records
from studio.formats.rows import TableOptions
from studio.text import listed, quoted

Assignments = list[tuple[Path, str]]

_SAMPLED_ROWS = 50
_ROWS_SEARCHED_FOR_MEDIA = 1000
_SENTENCE = re.compile(r"\S\s+\S+\s+\S|[.!。]\Z")
_QUESTION_KEYS = ("stem", "text", "question")


def is_known(cell: str, options: TableOptions) -> bool:
    """Whether a cell names a column that has a role, and so may be part of the header."""
    name = fold_name(cell)
    requested = [options.question, options.answer, options.id, options.source, *options.responses]
    if any(name == fold_name(column) for column in requested if column and not column.isdecimal()):
        return True
    return bool(column_names.get_explicit_role(cell.strip())) or (
        len(name) > 1 and any(name in names for names in PRIMARY_NAMES.values())
    )


def assign_roles(records: Records, options: TableOptions, updates: bool = False) -> Roles:
    """With `updates`, an id is enough, since the questions have their text already."""
    roles = Roles(are_cells=records.header_row is not None)
    if options.roles is None:
        assignments = guess_roles(records, options, roles.warnings)
    else:
        assignments = _assign_marked_roles(records, options.roles)
    for path, role in assignments:
        roles.add(path, role)
    if not roles.question and not (updates and roles.id):
        if options.roles is not None:
            raise InputError("Mark the column that holds the question.")
        columns = _list_columns(records)
        raise InputError(f"No column looks like the question. Name it (--question) from {columns}.")
    if not updates and (unknown := roles.labels.keys() - roles.responses.keys()):
        raise InputError(f"There are labels for {quoted(min(unknown))}, but no responses.")
    return roles


def _assign_marked_roles(records: Records, marked: dict[str, str]) -> Assignments:
    assignments = [(locate_column(name, records), r) for name, r in marked.items() if r != METADATA]
    assignments += [(tuple(name.split(".")), r) for name, r in marked.items() if r == METADATA]
    # A key that first appears far down a file was not there to be marked.
    seen = {*marked, *(name.rpartition(".")[0] for name in marked)}
    if not records.has_header or seen.issuperset(records.columns):
        return assignments
    taken = set(marked.values()) - (REPEATABLE_ROLES - {"options"})
    guesses = guess_roles(records, TableOptions(), [])
    late = [(path, role) for path, role in guesses if path[0] not in seen]
    return assignments + [(path, role) for path, role in late if role not in taken]


def guess_roles(records: Records, options: TableOptions, warnings: list[str]) -> Assignments:
    if len(options.labels) > len(options.responses):
        raise InputError("Each --labels needs the --responses that it is about.")
    requested = {role: getattr(options, role) for role in ("question", "answer", "id", "source")}
    requested |= {f"response:{name}": name for name in options.responses}
    requested |= {
        f"label:{m}": name for m, name in zip(options.responses, options.labels, strict=False)
    }
    assignments = [(locate_column(name, records), role) for role, name in requested.items() if name]
    for path in dict.fromkeys(locate_column(name, records) for name in options.ignore):
        if any(other[: len(path)] == path for other, _ in assignments):
            raise InputError(f"{quoted('.'.join(path))} is ignored (--ignore) and also has a role.")
        assignments.append((path, METADATA))
    return _RoleGuesser(records, assignments, warnings).guess_all()


class _RoleGuesser:
    def __init__(self, records: Records, assignments: Assignments, warnings: list[str]) -> None:
        self._records, self._assignments, self._warnings = records, assignments, warnings

    def guess_all(self) -> Assignments:
        for path in self._get_free_paths():
            if role := column_names.get_explicit_role(path[0]):
                self._assignments.append((path, role))
        is_export = bool(self._get_path("template"))
        for path in [] if is_export else self._get_free_paths():
            if role := promptfoo.get_reserved_role(path[0]):
                self._assignments.append((path, role))
        if not self._records.has_header:
            self._guess_by_position()
            return self._assignments
        self._guess_primary_roles()
        if not is_export:
            self._guess_nested_question()
            self._guess_options()
            self._guess_prompt_parts()
            self._guess_attachments()
        return self._assignments

    @cached_property
    def _sample(self) -> list[Record]:
        return self._read_rows(_SAMPLED_ROWS)

    def _read_rows(self, row_count: int) -> list[Record]:
        rows: list[Record] = []
        with suppress(InputError):  # The validation pass reports each problem.
            rows.extend(row for _, row in islice(self._records.read(Problems()), row_count))
        return rows

    def _get_values(self, path: Path) -> list[object]:
        values = (unpacked(cell_at(record, path)) for record in self._sample)
        return [value for value in values if value not in (None, "")]

    def _get_keys(self, path: Path) -> list[str]:
        objects = [value for value in self._get_values(path) if isinstance(value, dict)]
        return list({key: None for value in objects for key in value})

    def _get_path(self, role: str) -> Path | None:
        return next((path for path, other in self._assignments if other == role), None)

    def _get_free_paths(self) -> list[Path]:
        """Return the columns without a role, then the keys beside a nested question."""
        taken = {path for path, _ in self._assignments}
        taken_columns = {
            path[0] for path, role in self._assignments if role != METADATA or not path[1:]
        }
        paths: list[Path] = [(name,) for name in self._records.columns if name not in taken_columns]
        if self._get_path("assertions"):
            is_reserved = promptfoo.get_reserved_role
            paths = [p for p in paths if not p[0].startswith("__") or is_reserved(p[0])]
        if parent := (self._get_path("question") or ())[:-1]:
            paths += [(*parent, key) for key in self._get_keys(parent)]
        return [path for path in paths if path not in taken]

    def _index_free_paths(self) -> dict[str, Path]:
        paths = self._get_free_paths()
        # Reversed, so that of two names that differ only in case the first is taken.
        index = {fold_name(path[-1]): path for path in reversed(paths)}
        return index | {p[0]: p for p in paths if p in (("id",), ("question",), ("answer",))}

    def _assign_first(self, role: str, names: list[str] | tuple[str, ...]) -> None:
        free = self._index_free_paths()
        if not self._get_path(role) and (name := next(filter(free.__contains__, names), None)):
            self._assignments.append((free[name], role))

    def _guess_primary_roles(self) -> None:
        has_q_column = "q" in self._index_free_paths()
        self._assign_first("question", PRIMARY_NAMES["question"])
        variables = self._get_free_paths()
        if self._get_path("assertions") and variables and not self._get_path("question"):
            self._assignments.append((variables[0], "question"))
            self._warnings.append(
                f"promptfoo keeps its prompt in another file, so {quoted(variables[0][0])} was "
                "taken as the question."
            )
        for role, names in PRIMARY_NAMES.items():
            self._assign_first(role, names)
        if not self._get_path("options"):
            free = self._index_free_paths()
            self._assignments += [
                (free[n], "options") for n in column_names.find_option_series(free)
            ]
        if has_q_column and not self._get_path("options"):
            self._assign_first("answer", ["a"])

    def _guess_nested_question(self) -> None:
        """ARC and CommonsenseQA hold `stem` and `choices` in a `question` object."""
        path = self._get_path("question")
        if not path or not (keys := self._get_keys(path)):
            return
        # In a cell of text, other JSON is the question itself.
        is_object = any(isinstance(cell_at(row, path), dict) for row in self._sample)
        if key := next(filter(keys.__contains__, _QUESTION_KEYS if is_object else ["stem"]), None):
            self._assignments[self._assignments.index((path, "question"))] = (
                (*path, key),
                "question",
            )

    def _guess_options(self) -> None:
        self._assign_first("options", PRIMARY_NAMES["options"] + SECONDARY_NAMES["options"])
        free = self._index_free_paths()
        if not self._get_path("options"):
            series = column_names.find_option_series(free) or self._find_numbered_answers(free)
            self._assignments += [(free[name], "options") for name in series]
        if not self._get_path("options"):
            self._guess_distractors(free)
            return
        self._assign_first("option_labels", SECONDARY_NAMES["option_labels"])
        if not self._get_path("alternatives"):
            self._assign_first("answer", column_names.ANSWER_KEY_NAMES)

    def _find_numbered_answers(self, free: dict[str, Path]) -> list[str]:
        """`answer1`, `answer2` are options only if another column holds their index or letter."""
        series = column_names.find_option_series(free, ambiguous=True)
        key_paths = [self._get_path("answer"), *map(free.get, column_names.ANSWER_KEY_NAMES)]
        if not series or not (key_path := next(filter(None, key_paths), None)):
            return []
        keys = {str(value).strip().lower() for value in self._get_values(key_path)}
        valid_keys = {*ascii_lowercase[: len(series)], *map(str, range(len(series) + 1))}
        return series if keys and keys <= valid_keys else []

    def _guess_distractors(self, free: dict[str, Path]) -> None:
        if not (answer := self._get_path("answer")):
            return
        # TruthfulQA lists wrong paraphrases beside a best answer. Those are not options.
        allows_list = fold_name(answer[-1]) == "correctanswer"
        allows_list &= not self._get_path("alternatives")
        for path in self._get_free_paths():
            name = fold_name(path[-1])
            is_list = allows_list and column_names.DISTRACTOR_LIST.fullmatch(name)
            if column_names.DISTRACTOR.fullmatch(name) or (
                is_list and all(isinstance(value, list) for value in self._get_values(path))
            ):
                self._assignments.append((path, "distractors"))

    def _guess_prompt_parts(self) -> None:
        self._assign_first("system", SECONDARY_NAMES["system"])
        # A named source replaces the guess: a second passage may be the gold one.
        roles = ["instruction", "input"] + ["source"] * (not self._get_path("source"))
        for path in self._get_free_paths():
            name = fold_name(path[-1])
            name = "context" if column_names.NUMBERED_SOURCE.fullmatch(name) else name
            role = next((role for role in roles if name in SECONDARY_NAMES[role]), None)
            if role and not (role == "source" and self._duplicates_answer(path)):
                self._assignments.append((path, role))
        # Without a premise, such a column often restates the answer as a sentence.
        if any(fold_name(path[-1]).startswith("premise") for path, _ in self._assignments):
            free = self._index_free_paths()
            self._assignments += [
                (free[n], "input") for n in SECONDARY_NAMES["hypothesis"] if n in free
            ]
        # A bare `system` column often names the system under test, or an organ system.
        if (system := self._get_path("system")) and fold_name(system[-1]) == "system":
            values = [str(value).strip() for value in self._get_values(system)]
            if values and not any(map(_SENTENCE.search, values)):
                self._assignments.remove((system, "system"))

    def _duplicates_answer(self, path: Path) -> bool:
        """In an FAQ export, `body` or `document` may be a copy of the answer column."""
        answer = self._get_path("answer")
        values = self._get_values(path)
        return bool(answer and values and values == self._get_values(answer))

    def _guess_attachments(self) -> None:
        candidates = {path: fold_name(path[-1]) for path in self._get_free_paths()}
        rows = self._read_rows(_ROWS_SEARCHED_FOR_MEDIA) if candidates else []
        is_gaia = "task_id" in self._records.columns
        for path, name in candidates.items():
            if not column_names.NOT_AN_ATTACHMENT.search(name) and (
                is_attachment_column(name)
                or (is_gaia and name == "filename")
                or any(contains_media(cell_at(row, path)) for row in rows)
            ):
                self._assignments.append((path, "attachments"))

    def _guess_by_position(self) -> None:
        """A question alone, or with its answer, or with its options and then the right letter."""
        ignored = {path[0] for path, role in self._assignments if role == METADATA}
        columns = [name for name in self._records.columns if name not in ignored]
        if not (used := [name for name in columns if any(name in row for row in self._sample)]):
            return
        first, *rest = used
        guesses = {"question": [first], "answer": rest[-1:], "options": rest[:-1]}
        if rest[1:]:
            keys = {row[rest[-1]].strip().lower() for row in self._sample if rest[-1] in row}
            if len(rest) < 3 or not keys <= set(ascii_lowercase[: len(rest) - 1]):
                return
        free = self._get_free_paths()
        for role, names in guesses.items():
            if not self._get_path(role):
                self._assignments += [((name,), role) for name in names if (name,) in free]


def locate_column(name: str, records: Records) -> Path:
    """Resolve `name`, which is a column's name, its number from 1, or a dotted path."""
    columns = records.columns
    if name in columns:
        return (name,)
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(columns):
        return (columns[int(name) - 1],)
    by_case = {column.casefold(): column for column in reversed(columns)}
    if name.strip().casefold() in by_case:
        return (by_case[name.strip().casefold()],)
    parts = name.split(".")
    # A column's own name may hold dots, as that of the model gpt-4.1 does.
    for cut in range(1, len(parts)):
        if column := by_case.get(".".join(parts[:cut]).casefold()):
            path = (column, *parts[cut:])
            if any(cell_at(record, path) is not None for _, record in records.read(Problems())):
                return path
    raise InputError(f"There is no column {quoted(name)}. The file has {_list_columns(records)}.")


def _list_columns(records: Records) -> str:
    return listed(quoted(column, 40) for column in records.columns[:_SAMPLED_ROWS])
