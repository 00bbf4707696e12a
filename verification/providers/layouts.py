"""Where the question goes in an application's request, and where the answer is in its reply."""

import re
from contextlib import suppress
from copy import deepcopy
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field

from studio.scoring.base import Spec
from studio.text import quoted

MISSING = object()

_POSITION = re.compile(r"-?[0-9]{1,9}")


class Layout(Spec):
    """A path is names and positions in lists, apart by dots: `messages.0.content`."""

    # What every request holds besides the question.
    body: dict[str, Any] = Field(default_factory=dict)
    question_path: str = "question"
    model_path: str = ""
    answer_path: str = "answer"
    explanation_path: str = ""
    confidence_path: str = ""
    # What certainty is. A bare 1 could be either.
    confidence_scale: Literal[1, 100] = 1
    # Empty for "Authorization: Bearer".
    key_header: str = ""

    def request(self, question: str, model: str) -> dict[str, Any]:
        """Raises ValueError if a path does not fit the body."""
        body = deepcopy(self.body)
        if self.model_path:
            _put(body, self.model_path, model)
        _put(body, self.question_path, question)
        return body

    def percentage(self, stated: object) -> str | None:
        """Nothing is filled in for what is not a confidence."""
        text = stated.strip() if isinstance(stated, str) else ""
        scale = 100 if text.endswith("%") else self.confidence_scale
        with suppress(ArithmeticError):
            if 0 <= (number := Decimal(text.removesuffix("%"))) <= scale:
                return f"{round(abs(number) * 100 / scale, 10).normalize():f}%"
        return None


def at(value: object, path: str) -> object:
    if not path:
        return MISSING
    for step in path.split("."):
        if isinstance(value, dict):
            value = value.get(step, MISSING)
        elif isinstance(value, list) and _is_in(value, step):
            value = value[int(step)]
        else:
            return MISSING
    return value


def _is_in(items: list[Any], step: str) -> bool:
    return bool(_POSITION.fullmatch(step)) and -len(items) <= int(step) < len(items)


def _put(holder: Any, path: str, text: str) -> None:
    step, _, rest = path.partition(".")
    if isinstance(holder, list) and _is_in(holder, step):
        place: Any = int(step)
    elif isinstance(holder, dict) and (step in holder or not _POSITION.fullmatch(step)):
        holder.setdefault(place := step, {})
    else:
        raise ValueError(f"The rest of the request has no place for {quoted(step)}.")
    if rest:
        _put(holder[place], rest, text)
    else:
        holder[place] = text
