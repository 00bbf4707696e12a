"""Checks on lists."""

from typing import Literal

from pydantic import Field

from studio.scoring.base import UnreadableError
from studio.scoring.checks.base import Check
from studio.scoring.checks.text import Normalizers
from studio.scoring.normalizers import Normalizer, describe, normalize
from studio.scoring.values import Value, read_list
from studio.text import listed, quoted


class _List(Check):
    types = ("list", "number_list")

    def operand(self, value: Value) -> list[str]:
        return read_list(value)


class SetContainment(_List):
    kind: Literal["SetContainment"] = "SetContainment"
    label = "Has the expected items, in any order"

    mode: Literal["exact", "superset", "subset", "overlap"] = Field("exact", title="Needs")
    min_overlap: int = Field(1, ge=1, le=10**6, title="How many, if only some are needed")
    ignore_case: bool = Field(False, title="Ignore case")
    ignore_spaces: bool = Field(False, title="Ignore outer spaces")

    def _steps(self) -> list[Normalizer]:
        steps: list[Normalizer] = ["casefold"] if self.ignore_case else []
        return [*steps, "strip"] if self.ignore_spaces else steps

    def _set(self, items: list[str]) -> set[str]:
        return {normalize(item, self._steps()) for item in items}

    def check_expected(self, expected: list[str]) -> None:
        if self.mode == "overlap" and self.min_overlap > len(self._set(expected)):
            raise UnreadableError(f"{self.min_overlap} items are needed, but fewer are listed.")

    def passes(self, value: list[str], expected: list[str]) -> bool:
        given, due = self._set(value), self._set(expected)
        match self.mode:
            case "exact":
                return given == due
            case "superset":
                return given >= due
            case "subset":
                return given <= due
        return len(given & due) >= self.min_overlap

    def accepts(self, expected: list[str]) -> str:
        items = listed(map(quoted, expected))
        wording = {
            "exact": f"a list of {items} and nothing else, in any order",
            "superset": f"a list that includes {items}",
            "subset": f"a list with nothing other than {items}",
            "overlap": f"a list with at least {self.min_overlap} of {items}",
        }
        return wording[self.mode] + describe(self._steps())


class OrderedMatch(_List):
    kind: Literal["OrderedMatch"] = "OrderedMatch"
    label = "Has the expected items, in order"

    normalize: Normalizers = ("lowercase", "strip")

    def _normalized(self, items: list[str]) -> list[str]:
        return [normalize(item, self.normalize) for item in items]

    def passes(self, value: list[str], expected: list[str]) -> bool:
        return self._normalized(value) == self._normalized(expected)

    def accepts(self, expected: list[str]) -> str:
        return ", then ".join(map(quoted, expected)) + describe(self.normalize)
