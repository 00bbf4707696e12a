"""Separates the reasoning that a model marks within its text from its answer."""

import re
from contextlib import suppress
from itertools import dropwhile
from typing import NamedTuple

import orjson

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
# "[Reasoning]" is also a heading before "[Answer]", so it counts only through its closing marker.
OPENING_MARKER = (
    rf"<{_NAME}(?: \w+=[^<>]{{0,200}})?>|\[think\]|◁think▷"
    r"|<\|(?:begin_of_thought|start_thinking|think)\|>|<unused94>(?:thought)?"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|<\|channel>thought"
)
CLOSING_MARKER = (
    rf"</{_NAME}>|\[/{_NAME}\]|◁/think▷|<\|(?:end_of_thought|end_thinking|/think)\|>"
    r"|(?:<\|end\|>\s*)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>|<channel\|>"
    r"|<unused95>|assistantfinal|^\.\.\.done thinking\."
)
# A marker in code, or one that is called a tag, is what the text is about.
_MARKER = re.compile(
    rf"(?:(?P<opening>{OPENING_MARKER})|{CLOSING_MARKER})"
    r"(?!`(?!`)| (?:tag|token|marker|block)s?\b)",
    re.IGNORECASE | re.MULTILINE,
)
# These end with ordinary text, so they count only at the start of a response. Any model may write
# "Here is my thought process:" before its answer, so that counts only with its closing phrase.
_LEADING_BLOCK = re.compile(
    r"\s*(?:```think(?:ing)?\n(.*?)(?:^```$|\Z)"
    r'|<details type="reasoning"[^>]*>(.*?)(?:</details>|\Z)'
    r"|Here is my thought process:(.*?)Here is my response:)",
    re.DOTALL | re.MULTILINE,
)
# Most responses have no marker, and this finds that out ten times faster.
_MARKER_FRAGMENTS = ("<", "[", "◁", "assistantfinal", "done thinking")
_ANSWER_DELIMITER = re.compile(
    r"<\|(?:begin_of_solution|end_of_solution|start_response|end_response|return|end)\|>"
    r"|<\|(?:begin|end)_of_box\|>",
    re.IGNORECASE,
)


class SplitResponse(NamedTuple):
    reasoning: str
    answer: str


def split_reasoning(text: str) -> SplitResponse:
    """Return the reasoning and the answer. Text with no reasoning is the answer, unchanged.

    Reasoning that is never closed runs to the end. If the first marker is a closing one, the
    server put the opening marker in the prompt, and the reasoning runs from the start.
    """
    if block := _LEADING_BLOCK.match(text):
        return SplitResponse("".join(block.groups("")).strip(), text[block.end() :].strip())
    may_have_marker = any(fragment in text for fragment in _MARKER_FRAGMENTS)
    markers = list(_MARKER.finditer(text)) if may_have_marker else []
    markers = list(dropwhile(_is_quoted, markers))
    if not markers or _is_json(text):
        return SplitResponse("", text)
    reasoning: list[str] = []
    answer: list[str] = []
    position, is_reasoning = 0, not markers[0]["opening"]
    for marker in markers:
        if is_reasoning != bool(marker["opening"]):
            (reasoning if is_reasoning else answer).append(text[position : marker.start()])
            position, is_reasoning = marker.end(), not is_reasoning
    (reasoning if is_reasoning else answer).append(text[position:])
    return SplitResponse(
        "\n\n".join(part.strip() for part in reasoning if part.strip()),
        _ANSWER_DELIMITER.sub("", "\n".join(part.strip() for part in answer)).strip(),
    )


def _is_quoted(marker: re.Match[str]) -> bool:
    before, after = (
        marker.string[max(marker.start() - 2, 0) : marker.start()],
        marker.string[marker.end() : marker.end() + 1],
    )
    return bool(re.fullmatch(r"[ (]?[\"'“][\"'”]", before + after))


def _is_json(text: str) -> bool:
    """A marker inside a JSON string is data."""
    with suppress(orjson.JSONDecodeError):
        return isinstance(orjson.loads(text), dict | list)
    return False
