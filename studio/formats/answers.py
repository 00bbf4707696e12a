"""The answer column as a whole: the check that suits it, and each row's expected value."""

import re
from collections.abc import Callable
from functools import partial
from math import gcd
from string import ascii_uppercase

from studio.errors import MAX_PROBLEMS, InputError
from studio.formats.limits import Problems, Tally
from studio.formats.rows import Answer, TableOptions
from studio.scoring.base import UnreadableError
from studio.scoring.checks.base import Check
from studio.scoring.checks.judged import AgreesWithReference, Faithful, Judged
from studio.scoring.checks.lists import SetContainment
from studio.scoring.checks.numeric import NumericExact
from studio.scoring.checks.text import LiteralMatch, OneOf
from studio.scoring.choices import read_choice
from studio.scoring.numbers import MAX_CHARACTERS, read_number, write_number
from studio.scoring.question import lettered
from studio.scoring.starters import judged_field
from studio.scoring.template import TemplateContent, VerifiedField
from studio.scoring.values import Expected, ValueType
from studio.text import listed, quoted

FIELD = "answer"

# What a judge is told never depends on the expected values.
KINDS: dict[str, tuple[ValueType, str]] = {
    "text": ("text", "The response's final answer, in its own words, without any explanation."),
    "number": ("number", "The number that the response gives as its final answer, without units."),
    "choice": ("choice", "The letter of the option that the response gives as its final answer."),
}
JUDGED: dict[str, Judged] = {"reference": AgreesWithReference(), "faithful": Faithful()}
CHECK_NAMES = [*KINDS, *JUDGED]
_IN_WORDS = {
    "text": "The answers are checked as text: they must match exactly, but for case and spacing.",
    "reference": "A judge compares each response with its answer.",
}
_USUAL_LETTERS = ascii_uppercase[:10]
_WORD = re.compile(r"[^\W\deE]")
_DIGITS = re.compile(r"\d[\d.,]*\d")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"[\d.]+,\d+|\d+(?:\.\d{3}){2,}")


def answer_field(kind: str, pattern: str | None = None, choices: str = "") -> VerifiedField:
    if kind in JUDGED:
        return judged_field(JUDGED[kind])
    checks: dict[str, Check] = {"number": NumericExact(), "choice": LiteralMatch()}
    value_type, description = KINDS[kind]
    return VerifiedField(
        id=FIELD,
        name=FIELD,
        type=value_type,
        reader="pattern" if pattern else "extract",
        description=description,
        pattern=pattern,
        choices=tuple(choices),
        check=checks.get(kind) or OneOf(normalize=("casefold", "collapse_whitespace")),
    )


def _create_selection_field(pattern: str | None) -> VerifiedField:
    description = "The letter of each option that the response gives as its final answer."
    check = SetContainment(ignore_case=True, ignore_spaces=True)
    changes = {"type": "list", "description": description, "check": check}
    return answer_field("choice", pattern).model_copy(update=changes)


def _read_each_item(read: Callable[[Answer], str]) -> Callable[[Answer], str]:
    """Extend `read` to an answer that selects several options, whose letters it concatenates."""

    def read_letters(answer: Answer) -> str:
        if not answer.selection:
            return read(answer)
        items = (Answer(item, [], answer.options) for item in answer.selection)
        return "".join(sorted(set(map(read, items))))

    return read_letters


class _Reading:
    """One way to read the column, with the rows that it does not suit."""

    def __init__(self, read: Callable[[Answer], Expected]) -> None:
        self.read = read
        self.misfits: list[tuple[int, str]] = []
        # The same for two readings that agree on every row.
        self.mark = 0

    def see(self, line: int, answer: Answer) -> None:
        if len(self.misfits) <= MAX_PROBLEMS:
            try:
                self.mark = hash((self.mark, self.read(answer)))
            except UnreadableError as error:
                self.misfits.append((line, str(error)))


class AnswerColumn:
    """Is shown every answer, then settles on a template, and then gives expected values."""

    def __init__(self, options: TableOptions, in_words: str = "reference") -> None:
        """`in_words` is the check for answers that are neither numbers nor choices."""
        if options.check and options.check not in CHECK_NAMES:
            offered = listed(CHECK_NAMES, "or")
            raise InputError(f"The check {quoted(options.check)} is not available. Use {offered}.")
        if options.check in JUDGED and options.read_pattern:
            raise InputError(f"A judge makes the {options.check} check, so it takes no pattern.")
        self._options, self._in_words = options, in_words
        self._numbers = _Reading(self._number)
        self._labels = _Reading(_read_each_item(self._label))
        self._wordings = _Reading(_read_each_item(_worded))
        self._positions = [_Reading(_read_each_item(partial(_at, start=n))) for n in (0, 1)]
        self._reading = _Reading(lambda answer: [answer.value, *answer.alternatives])
        # The first line and answer that shows each way of writing numbers.
        self._marks: dict[str, tuple[int, str]] = {}
        self._letters = _USUAL_LETTERS
        self._with_alternatives, self._with_selection = Tally(), Tally()
        self.count = self._with_options = 0
        self._has_words = self._decimal_commas = False
        self._only_letters = True
        self.kind = ""
        self.warnings: list[str] = []

    def see(self, line: int, answer: Answer) -> None:
        self.count += 1
        if answer.alternatives:
            self._with_alternatives.add(line)
        if answer.selection:
            self._with_selection.add(line)
        if not answer.value.isdecimal():
            self._has_words = self._has_words or _is_no_amount(answer.value)
            self._note_marks(line, answer.value)
        self._numbers.see(line, answer)
        self._with_options += bool(answer.options)
        if answer.options or self._options.check == "choice":
            for reading in (self._labels, self._wordings, *self._positions):
                reading.see(line, answer)
            items = answer.selection or [answer.letter or answer.value]
            self._only_letters &= lettered(answer.options).keys() >= set(items)

    def settle(self, problems: Problems) -> TemplateContent:
        self.kind = kind = self._options.check or self._default_kind()
        choices = ""
        if kind == "number":
            self._reading = self._numbers
            self._settle_marks(problems)
        elif kind == "choice":
            self._reading = self._choice_reading()
            choices = "" if self._with_options else self._letters
            if 0 < self._with_options < self.count:
                raise problems.error("Only some rows have options, so not all can be a choice.")
        for line, problem in self._reading.misfits:
            problems.add(line, problem)
        if kind in ("number", "choice") and self._with_alternatives.count:
            self.warnings.append(
                f"A {kind} is checked against one answer, so the accepted alternatives in "
                f"{self._with_alternatives} do not count."
            )
        pattern = self._options.read_pattern or None
        field = answer_field(kind, pattern, choices)
        if self._decimal_commas:
            field = field.model_copy(update={"decimal_comma": True})
        if self._selects_several:
            field = _create_selection_field(pattern)
            self.warnings.append(
                f"The answer lists several options in {self._with_selection}. A response passes "
                "only if it gives all of them and no other."
            )
        return TemplateContent(fields=(field,))

    @property
    def _selects_several(self) -> bool:
        return self.kind == "choice" and self._with_selection.count > 0

    @property
    def is_literal(self) -> bool:
        """Whether each answer means what it would mean without the others."""
        return not self._decimal_commas and self._reading not in (self._wordings, *self._positions)

    def expected(self, answer: Answer) -> Expected:
        value = self._reading.read(answer)
        return list(str(value)) if self._selects_several else value

    def _default_kind(self) -> str:
        # "12 Angry Men" reads as a number with a unit, but is not meant as one.
        numbers = not (self._numbers.misfits or self._has_words or self._with_alternatives.count)
        if self._with_options == self.count > 0:
            return "choice"
        if numbers and self.count:
            return "number"
        kind = "text" if self._options.read_pattern else self._in_words
        warning = _IN_WORDS[kind]
        if 0 < len(misfits := self._numbers.misfits) <= min(MAX_PROBLEMS, self.count / 2):
            warning += " Most are numbers, but not that on line {}: {}".format(*misfits[0])
        elif kind == "reference":
            return kind
        self.warnings.append(warning)
        return kind

    def _choice_reading(self) -> _Reading:
        fitting = [reading for reading in self._positions if not reading.misfits]
        if not self._labels.misfits and any(r.mark != self._labels.mark for r in fitting):
            raise InputError(
                "The answers could be the options themselves, or their positions. Give them as "
                "letters, or check them as numbers (--check number)."
            )
        if not self._labels.misfits or not fitting:
            # Beside the answers AB and O, an A is a blood group too.
            are_wordings = not (self._only_letters or self._wordings.misfits)
            differ = self._wordings.mark != self._labels.mark
            return self._wordings if are_wordings and differ else self._labels
        if len(fitting) > 1:
            raise InputError(
                "The answers are positions among the options, and could count from 0 or from 1. "
                "Give them as letters."
            )
        start = self._positions.index(fitting[0])
        self.warnings.append(f"The answers were read as positions: {start} is option A.")
        return fitting[0]

    def _label(self, answer: Answer) -> str:
        if answer.options:
            return read_option_letter(answer)
        try:
            letter = read_choice(answer.value, dict.fromkeys(ascii_uppercase, ""))
        except UnreadableError:
            raise UnreadableError(f"{quoted(answer.value)} is not an option's letter.") from None
        if letter not in self._letters:
            self._letters = ascii_uppercase
        return letter

    def _number(self, answer: Answer) -> str:
        if answer.value.isdecimal() and len(answer.value) <= MAX_CHARACTERS:
            return answer.value
        read_number(answer.value)
        if self._decimal_commas and (digits := _digits_either_way(answer.value)):
            # In a form with one reading, as the row may go into a field with either convention.
            unambiguous = f"{digits}0" if "," in digits else digits.replace(".", "")
            return answer.value.replace(digits, unambiguous)
        return answer.value

    def _note_marks(self, line: int, value: str) -> None:
        if not (digits := _DIGITS.search(value)) or digits[0].isdecimal():
            return
        if _EITHER_WAY.fullmatch(digits[0]):
            mark = "unclear comma" if "," in digits[0] else "unclear point"
        else:
            mark = "comma" if _DECIMAL_COMMA.fullmatch(digits[0]) else "point"
        self._marks.setdefault(mark, (line, value))

    def _settle_marks(self, problems: Problems) -> None:
        """Whether 1,234 is above a thousand depends on how the other answers are written."""
        marks = self._marks
        self._decimal_commas = "comma" in marks and "point" not in marks
        unclear = marks.get("unclear comma") or marks.get("unclear point")
        if not unclear or self._numbers.misfits:
            return
        line, value = unclear
        if "comma" in marks and "point" in marks:
            problems.add(
                line,
                f"{quoted(value)} can be read in two ways, as line {marks['comma'][0]} has a "
                f"decimal comma and line {marks['point'][0]} a decimal point. Use one of the two.",
            )
            return
        if marks.keys() == {"unclear point"}:
            said = f"{quoted(value)} on line {line} is {write_number(read_number(value))}"
            self.warnings.append(f"Points in answers were read as decimal points: {said}.")
        elif self._decimal_commas or "point" not in marks:
            number = read_number(self._number(Answer(value, [], [])))
            self.warnings.append(
                f"Commas in answers were read as {'decimal' if 'comma' in marks else 'thousands'} "
                f"separators: {quoted(value)} on line {line} is {write_number(number)}."
            )


def _is_no_amount(value: str) -> bool:
    """Nobody leaves a fraction as 120/80."""
    pair = re.fullmatch(r"(\d{1,9})/(\d{1,9})", value)
    return gcd(*map(int, pair.groups())) > 1 if pair else bool(_WORD.search(value))


def read_option_letter(answer: Answer) -> str:
    """Return the letter of the option that `answer` names: the first, if the option is repeated."""
    return answer.letter or read_choice(answer.value, lettered(answer.options))


def _worded(answer: Answer) -> str:
    for letter, option in lettered(answer.options).items():
        if option.strip() == answer.value:
            return letter
    raise UnreadableError(f"{quoted(answer.value)} is no option's wording.")


def _digits_either_way(value: str) -> str | None:
    digits = _DIGITS.search(value)
    return digits[0] if digits and _EITHER_WAY.fullmatch(digits[0]) else None


def _at(answer: Answer, start: int) -> str:
    letters = {
        str(n): ascii_uppercase[n - start] for n in range(start, start + len(answer.options))
    }
    if answer.letter or answer.value not in letters:
        raise UnreadableError(f"{quoted(answer.value)} is not the position of an option.")
    return letters[answer.value]
