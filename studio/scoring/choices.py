"""Finds the one choice that a text names, by its label or its wording."""

import re
from collections.abc import Mapping

from studio.scoring.base import UnreadableError
from studio.scoring.typography import fold_typography
from studio.text import listed, quoted

_DECORATION = re.compile(
    r"\\(?:boxed|text(?:bf|rm)?|math(?:bf|rm))|\\[()\[\]]|\\(?= )|[*_`${}\"“”「」«»]"
)
_BRACKETS = str.maketrans("【】〔〕", "[][]")
_LABELLED = re.compile(
    r"(?:(?:the )?(?:correct |final )?answer(?: is:?|:) )?(?:(?:option|choice) )?"
    r"[(\['<]?(?P<label>\w+)(?P<mark>[)\].:'>]+| [-–—](?= )|[–—]| ?(?=\()|[,;!]?$|)(?P<rest>.*)"
)
_OWN_LABEL = re.compile(r"^\(?[A-Za-z]\) +")
# A label with a mark of its own, after a word such as "or" or "is", or with nothing else beside it.
_ANOTHER_LABEL = re.compile(
    r"(?<![\w.])(\w+)[).:](?!\w)|\b(?:or|and|is|be|rather|mean) (\w+)$|^\W*(\w+)\W*$"
)
_CONJUNCTION = re.compile(r"\b(?:or|and|oder|und|ou|et|или|actually)\b|[或和/&]")


def read_choice(text: str, choices: Mapping[str, str]) -> str:
    """Return the label that `text` names. `choices` maps each label to its wording, or to ""."""
    if text in choices:
        return text
    simplified = _simplify(text)
    labels = {_simplify(label): label for label in choices}
    if simplified in labels:
        return labels[simplified]
    matches = _match_wording(simplified, choices)
    if len({choices[label].strip() for label in matches}) > 1:
        # Case alone may tell options apart, as it does CO and Co.
        matches = [label for label in matches if choices[label].strip() == text.strip()]
    if matches:
        return matches[0]
    parts = _LABELLED.fullmatch(simplified)
    if parts and parts["label"] in labels and _is_unambiguous(parts, labels, choices):
        return labels[parts["label"]]
    raise UnreadableError(f"{quoted(text)} is not one of the choices ({listed(choices, 'or')}).")


def list_equal_choices(label: str, choices: Mapping[str, str]) -> list[str]:
    """Return `label`, then each other label that has the same wording."""
    wording = choices[label].strip()
    others = (other for other in choices if other != label and choices[other].strip() == wording)
    return [label, *others] if wording else [label]


def _is_unambiguous(
    parts: re.Match[str], labels: Mapping[str, str], choices: Mapping[str, str]
) -> bool:
    """Return whether the text after the label leaves that label as the only choice named."""
    if not (rest := parts["rest"]):
        return True
    remark = rest.strip(" ,")
    named = _match_wording(remark, choices) or _match_wording(remark.strip("()"), choices)
    if named:
        return labels[parts["label"]] in named
    # A label needs a mark after it, so "A lot" and "Because" name no choice.
    if not (parts["mark"] or rest.startswith("(")) or (rest[0].isalnum() and rest[0].isascii()):
        return False
    if _lists_another_choice(remark, labels[parts["label"]], labels, choices):
        return False
    others = {"".join(groups) for groups in _ANOTHER_LABEL.findall(rest)} - {parts["label"]}
    return others.isdisjoint(labels)


def _lists_another_choice(
    remark: str, label: str, labels: Mapping[str, str], choices: Mapping[str, str]
) -> bool:
    """Return whether `remark`, which follows `label`, only adds choices, as "or newt" does."""
    items = [item.strip(" ()") for item in re.split(r"[,;]", _CONJUNCTION.sub(",", remark))]
    if len(items) > len(choices) + 1:
        return False
    matches = [[labels[i]] if i in labels else _match_wording(i, choices) for i in items if i]
    # Otherwise the items may paraphrase one option, as "1, 2, and 3" does "1, 2 and 3".
    starts_with_label = not items[0] or label in matches[0]
    return starts_with_label and all(matches) and any(label not in match for match in matches)


def _match_wording(simplified: str, choices: Mapping[str, str]) -> list[str]:
    return [
        label
        for label, wording in choices.items()
        if wording and simplified in (_simplify(wording), _simplify(_OWN_LABEL.sub("", wording)))
    ]


def _simplify(text: str) -> str:
    bare = _DECORATION.sub("", fold_typography(text).translate(_BRACKETS))
    return " ".join(bare.split()).rstrip(".").casefold()
