"""How much a file may hold, and how its flaws are gathered without growing with it."""

from studio.errors import MAX_PROBLEMS, InputError, PartError
from studio.text import counted

MAX_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 2 * MAX_BYTES
MAX_CELLS = 20_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2000
MAX_CELL_CHARACTERS = 2**20
MAX_LINE_CHARACTERS = 16 * MAX_CELL_CHARACTERS
MAX_NESTING = 50
MAX_ID_CHARACTERS = 500
MAX_MODEL_CHARACTERS = 200


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        most = MAX_UNPACKED_BYTES // 2**20
        raise InputError(f"Unpacked, the file is larger than {most} MB. Split it into several.")


class RowError(PartError):
    """What is wrong with one row. Whoever catches it knows the line."""


class Problems:
    """Problems by line. Once there are enough to act on, the rest of the file is not read."""

    def __init__(self, unit: str = "Line") -> None:
        self._unit = unit
        self._found: list[tuple[int, str]] = []

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, line: int, problem: object) -> None:
        if len(self._found) == MAX_PROBLEMS:
            raise self.error(f"There are more problems from {self._unit.lower()} {line} on.")
        self._found.append((line, str(problem)))

    def error(self, *last: str) -> InputError:
        return InputError(
            *(f"{self._unit} {line}: {text}" for line, text in sorted(self._found)), *last
        )

    def raise_if_any(self) -> None:
        if self._found:
            raise self.error()


class Tally:
    """The rows that share something worth a warning."""

    def __init__(self) -> None:
        self.count = 0
        self._first = 0

    def add(self, line: int) -> None:
        self.count += 1
        self._first = self._first or line

    def __str__(self) -> str:
        where = "line" if self.count == 1 else "the first on line"
        return f"{counted(self.count, 'row')} ({where} {self._first})"
