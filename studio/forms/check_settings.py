"""A check's settings as form inputs, derived from its class."""

import re
from decimal import Decimal
from functools import partial
from typing import Any, Literal, get_args, get_origin

from django import forms
from pydantic.fields import FieldInfo

from studio.errors import PartError
from studio.forms.base import Text, lines, unless_untouched
from studio.forms.synonyms import format_synonyms, parse_synonyms
from studio.scoring.base import UnreadableError
from studio.scoring.checks.base import Check
from studio.scoring.checks.numeric import SCALED
from studio.scoring.checks.text import RegexFlag
from studio.scoring.normalizers import (
    STEPS,
    Normalizer,
    Replacement,
    SynonymMap,
    cased_plainly,
    normalize,
)
from studio.scoring.numbers import read_number, write_number
from studio.text import quoted

# In a curator's words. An option that is not here is shown as it is named.
_OPTION_LABELS = {
    "absolute": "in the same unit",
    "relative": "as a percentage",
    "linear": "evenly",
    "quadratic": "slowly, then fast",
    "max": "an upper limit",
    "min": "a lower limit",
    "exact": "all of them, and no others",
    "superset": "all of them; others are fine",
    "subset": "no others; some may be missing",
    "overlap": "only some of them",
    "chars": "characters",
    "IGNORECASE": "ignore case",
    "MULTILINE": "^ and $ match each line",
    "DOTALL": ". matches line breaks",
    "VERBOSE": "ignore spaces in the pattern",
    "ASCII": "ASCII letters only",
}
# More forgiving than the classes' own defaults, which are Karenina's.
_STARTING_VALUES = {
    "normalize": ("lowercase", "collapse_whitespace", "strip"),
    "ignore_case": True,
    "direction": "max",
}


class SettingError(ValueError):
    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


def _settings(check: type[Check]) -> dict[str, FieldInfo]:
    check.model_rebuild()
    return {name: info for name, info in check.model_fields.items() if name != "kind"}


def inputs(check: type[Check]) -> dict[str, forms.Field]:
    found: dict[str, forms.Field] = {}
    for name, info in _settings(check).items():
        found[name] = _input(name, info)
        if name == "normalize":
            found["synonyms"] = Text(
                label="Synonyms",
                placeholder="messenger RNA = mRNA = modRNA",
                help_text='Equal terms on each line. Put "quotes" around one with , or =.',
            )
            found["replacements"] = Text(label="Replacements", help_text='One per line: "-" = ""')
    return found


def _input(name: str, info: FieldInfo) -> forms.Field:
    common: dict[str, Any] = {"label": info.title, "required": False}
    if name in ("normalize", "flags"):
        steps = [(step, ignored) for step, (ignored, _) in STEPS.items()]
        choices = steps if name == "normalize" else _options(RegexFlag)
        return forms.MultipleChoiceField(
            choices=choices, widget=forms.CheckboxSelectMultiple, **common
        )
    if info.annotation is bool:
        return forms.BooleanField(**common)
    if get_origin(info.annotation) is Literal:
        return forms.ChoiceField(choices=_options(info.annotation), label=info.title)
    if name == "substrings":
        return Text(label=info.title, required=True, help_text="One per line.")
    if name == "prompt":
        placeholders = (
            "{question}, {response} and {reference} are replaced by those texts, and {overlap} by "
            "a sentence on whether the last two share words."
        )
        return Text(5, label=info.title, required=True, help_text=placeholders)
    # Spaces count in a pattern or a phrase.
    exact = name in ("pattern", "substring")
    widget = forms.TextInput({"class": "code", "spellcheck": "false"} if exact else {})
    return forms.CharField(
        label=info.title, required=info.is_required(), strip=not exact, widget=widget
    )


def _options(literal: Any) -> list[tuple[str, str]]:
    return [(option, _OPTION_LABELS.get(option, option)) for option in get_args(literal)]


def starting_values(check: type[Check]) -> dict[str, Any]:
    settings = _settings(check)
    values = {n: None if i.is_required() else i.default for n, i in settings.items()}
    return _shown(check, values | {n: v for n, v in _STARTING_VALUES.items() if n in settings})


def values_of(check: Check) -> dict[str, Any]:
    return _shown(type(check), {name: getattr(check, name) for name in _settings(type(check))})


def _shown(check: type[Check], values: dict[str, Any]) -> dict[str, Any]:
    shown = dict(values)
    for name, value in values.items():
        if isinstance(value, Decimal):
            shown[name] = write_number(
                value * 100 if _is_percentage(check, name, values) else value
            )
        elif name == "substrings":
            shown[name] = "\n".join(value or ())
        elif name == "normalize":
            maps = [step.mapping for step in value if isinstance(step, SynonymMap)]
            shown[name] = [step for step in STEPS if step in cased_plainly(value)]
            swaps = [step for step in value if isinstance(step, Replacement)]
            shown["replacements"] = "\n".join(f'"{s.old}" = "{s.new}"' for s in swaps)
            shown["synonyms"] = "\n".join(filter(None, map(format_synonyms, maps)))
    return shown


def _is_percentage(check: type[Check], name: str, values: dict[str, Any]) -> bool:
    return SCALED in check.model_fields[name].metadata and values.get("mode") == "relative"


def build(check: type[Check], cleaned: dict[str, Any], before: Check | None) -> Check:
    """Raises SettingError, or pydantic's ValidationError."""
    values = {}
    # What was not touched stays as stored, even where inputs cannot express it exactly.
    untouched = values_of(before) if before and type(before) is check else {}
    for name in _settings(check):
        shown_in = ["normalize", "synonyms", "replacements"] if name == "normalize" else [name]
        if name in ("normalize", "substrings") and all(
            cleaned.get(n, "") == untouched.get(n) for n in shown_in
        ):
            values[name] = getattr(before, name)
        elif (value := _value(check, name, cleaned)) != "":
            is_text = isinstance(value, str)
            values[name] = unless_untouched(value, untouched.get(name)) if is_text else value
    if "min" in _settings(check) and not {"min", "max"} & set(values):
        raise SettingError("min", "Give at least one of the two bounds.")
    return check.model_validate(values)


def _value(check: type[Check], name: str, cleaned: dict[str, Any]) -> Any:
    value = cleaned[name]
    if name == "normalize":
        return _normalizers(value, cleaned)
    if name == "substrings":
        return lines(value)
    if value and _is_percentage(check, name, cleaned):
        try:
            return read_number(value) / 100
        except UnreadableError as error:
            raise SettingError(name, str(error)) from None
    if SCALED in check.model_fields[name].metadata and "%" in value:
        raise SettingError(name, "For a percentage, set “Measured” to “as a percentage”.")
    return value


def _normalizers(chosen: list[str], cleaned: dict[str, Any]) -> list[Normalizer]:
    steps: list[Normalizer] = [
        "casefold" if step == "lowercase" else step for step in STEPS if step in chosen
    ]
    case = str.casefold if "casefold" in steps else str
    for line in lines(cleaned.get("replacements", "")):
        if not (swap := re.fullmatch(r'"(.+)" = "(.*)"', line)) or len(swap[2]) > len(swap[1]):
            due = 'Write it as "text" = "what replaces it", which must be no longer.'
            raise SettingError("replacements", f"{quoted(line)}: {due}")
        steps.append(Replacement(old=case(swap[1]), new=case(swap[2])))
    # A term is looked up after the other steps, so it must be in the form that they leave.
    normalize_term = partial(normalize, steps=steps)
    # A phrase is searched for within longer text, so no synonym may replace it.
    phrases = set(map(normalize_term, lines(cleaned.get("substrings", ""))))
    try:
        mapping = parse_synonyms(lines(cleaned["synonyms"]), normalize_term, phrases)
    except PartError as error:
        raise SettingError("synonyms", str(error)) from None
    return [*steps, SynonymMap(mapping=mapping)] if mapping else steps
