"""Few-shot examples: their layout, and which of them a run shows."""

import random
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from studio.scoring.base import Spec
from studio.scoring.normalizers import normalize
from studio.scoring.prompt import build_turns, with_options
from studio.scoring.question import Example, QuestionContent
from studio.text import md5

_OPTION_LINE = re.compile(r"^[A-Z]\. (.*)$", re.MULTILINE)
_SOURCE_END = re.compile(r"</source(?:-\w+)?>\n\n")


class Pool(Spec):
    mode: Literal["all", "k-shot", "custom", "none"] = "all"
    k: int = Field(3, ge=0, le=10**6)
    # Each is a position from 0, or the MD5 of an example's question.
    selected: tuple[int | str, ...] = ()
    excluded: tuple[int | str, ...] = ()

    def draw(self, examples: Sequence[Example], question_id: str) -> list[Example]:
        if not examples or self.mode == "none":
            return []
        hashes = [md5(example.question) for example in examples]

        def places(names: Sequence[int | str]) -> list[int]:
            return [n for name in names for n, own in enumerate(hashes) if name in (n, own)]

        wanted = places(self.selected) if self.mode == "custom" else range(len(examples))
        excluded = places(self.excluded)
        pool = [examples[n] for n in wanted if n not in excluded]
        if self.mode != "k-shot" or len(pool) <= self.k:
            return pool
        return random.Random(int(md5(question_id), 16) & 0x7FFFFFFF).sample(pool, self.k)


class SignedExample(NamedTuple):
    example: Example
    signature: str
    signature_without_sources: str


def create_example(content: QuestionContent) -> Example | None:
    """Lay `content` out as a run would ask it. Return None if it cannot serve as an example."""
    answer = content.reference.strip()
    if not answer or content.unsent_attachments:
        return None
    options, letters = content.lettered_options(), content.expected.get("answer")
    letters = letters if isinstance(letters, list) else [str(letters)]
    # The prompt shows letters, where the file may give an index or an option's text.
    is_bare = len(answer.split()) <= len(letters) or answer in map(str.strip, content.options)
    if is_bare and options.keys() >= set(letters):
        return Example(question=_format_question(content), answer=", ".join(letters))
    return Example(question=_format_question(content), answer=content.reference)


def sign_examples(examples: Sequence[Example]) -> list[SignedExample]:
    return [
        SignedExample(e, _sign_text(e.question), _sign_text(_SOURCE_END.split(e.question)[-1]))
        for e in examples
        if e.answer.strip()
    ]


def exclude_question(examples: list[SignedExample], question: QuestionContent) -> list[Example]:
    """Drop each example that asks `question`. One with other options or another passage stays."""
    layouts = {question.text, with_options(question), _format_question(question)}
    signatures = set(map(_sign_text, layouts))
    return [
        example
        for example, signature, without_sources in examples
        if signature not in signatures and (question.passages or without_sources not in signatures)
    ]


def _format_question(content: QuestionContent) -> str:
    *earlier, last = build_turns(content)
    return "\n\n".join(
        [*(f"{turn['role']}: {turn['content']}" for turn in earlier), last["content"]]
    )


def _sign_text(text: str) -> str:
    """Return a form of `text` that ignores case, spacing and the order of options."""
    parts = [_OPTION_LINE.sub("", text), *sorted(_OPTION_LINE.findall(text))]
    return normalize(" ".join(parts), ["lowercase", "collapse_whitespace"])
