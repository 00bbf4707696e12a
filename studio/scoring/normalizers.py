"""Steps that make two spellings of one answer equal."""

import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, Self

import regex
from pydantic import Field, model_validator

from studio.scoring.base import Spec
from studio.scoring.typography import fold_typography
from studio.text import listed, quoted

StepName = Literal[
    "lowercase",
    "remove_accents",
    "remove_punctuation",
    "remove_articles",
    "collapse_whitespace",
    "strip",
]


class SynonymMap(Spec):
    """Replaces the whole text, as it stands at this step, if it is a key."""

    mapping: dict[str, str]

    @cached_property
    def non_ascii_keys(self) -> list[str]:
        return [key for key in self.mapping if not key.isascii()]


class Replacement(Spec):
    """Replaces each `old` within the text."""

    old: str = Field(min_length=1)
    new: str

    @model_validator(mode="after")
    def _does_not_lengthen(self) -> Self:
        if len(self.new) > len(self.old):  # A chain of those would grow without bound.
            raise ValueError("A replacement cannot be longer than what it replaces.")
        return self


# "lowercase" keeps ß apart from ss, as Karenina does. "casefold" makes them equal.
OtherCase = Literal["uppercase", "casefold"]
Normalizer = StepName | OtherCase | SynonymMap | Replacement

_PUNCTUATION = str.maketrans("", "", string.punctuation)
# An article needs a word after it: "vitamin A" and the answer "A" keep theirs.
_ARTICLE = re.compile(r"(?<!\S)(?:a|an|the)\s+(?=\S)", re.IGNORECASE)
# Only these marks are accents. Those of other scripts, such as Hindi's vowels, are spelling.
_ACCENT = re.compile("[\u0300-\u036f]")
# Composing takes the square of a run of marks, so long runs are broken, as Unicode advises.
_MANY_MARKS = regex.compile(r"\p{M}{30}(?=\p{M})")
_STROKES = str.maketrans("øØłŁđĐ", "oOlLdD")
# Capitals lose these differences: Turkish has two letters i, and Greek capitals have no accent.
_CASELESS = str.maketrans("İıςάέήίόύώ", "iiσαεηιουω")


def _lowercase(text: str) -> str:
    return (
        text.lower() if text.isascii() else text.translate(_CASELESS).lower().translate(_CASELESS)
    )


def remove_accents(text: str) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKES)


# What each step ignores, in the order in which forms apply them.
STEPS: dict[StepName, tuple[str, Callable[[str], str]]] = {
    "lowercase": ("case", _lowercase),
    "remove_accents": ("accents", remove_accents),
    "remove_punctuation": ("punctuation", lambda text: text.translate(_PUNCTUATION)),
    "remove_articles": ("articles", lambda text: _ARTICLE.sub("", text)),
    "collapse_whitespace": ("extra spaces", lambda text: " ".join(text.split())),
    "strip": ("outer spaces", str.strip),
}
_ALL_STEPS = {str(name): step for name, step in STEPS.items()}
_ALL_STEPS |= {
    "uppercase": ("case", str.upper),
    "casefold": ("case", lambda text: _lowercase(text).casefold()),
}


def normalize(text: str, steps: Sequence[Normalizer]) -> str:
    """Apply `steps` in order. With any step, typographic variants are ignored too."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _MANY_MARKS.sub("\\g<0>\u034f", text))
        text = fold_typography(text) if steps else text
    for index, step in enumerate(steps):
        if isinstance(step, str):
            text = _ALL_STEPS[step][1](text)
        elif isinstance(step, Replacement):
            text = text.replace(fold_typography(step.old), step.new)
        else:
            text = _replace_synonym(text, step, steps[:index])
    return text


def _replace_synonym(text: str, synonyms: SynonymMap, earlier_steps: Sequence[Normalizer]) -> str:
    """Terms outside ASCII are stored as typed, so they need the folding that `text` has had."""
    steps = [step for step in earlier_steps if isinstance(step, str)] or ["strip"]
    keys = (key for key in synonyms.non_ascii_keys if normalize(key, steps) == text)
    if (key := text if text in synonyms.mapping else next(keys, None)) is None:
        return text
    term = synonyms.mapping[key]
    return term if term.isascii() else normalize(term, steps)


def cased_plainly(steps: Sequence[Normalizer]) -> list[Normalizer]:
    """For forms and for Karenina, which know one way to ignore case."""
    return ["lowercase" if step in ("uppercase", "casefold") else step for step in steps]


def describe(steps: Sequence[Normalizer]) -> str:
    """The end of a sentence: ", ignoring case and accents"."""
    ignored = [_ALL_STEPS[step][0] for step in steps if isinstance(step, str)]
    for step in (step for step in steps if isinstance(step, Replacement)):
        ignored.append(quoted(step.old) + (step.new and f" in place of {quoted(step.new)}"))
    synonyms = ", or a listed synonym" if len(ignored) < len(steps) else ""
    return synonyms + (f", ignoring {listed(ignored)}" if ignored else ", exactly as written")
