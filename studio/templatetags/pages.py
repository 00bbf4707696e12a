"""Small pieces that pages share. Bars are SVG, since the security policy allows no inline style."""

import re
from typing import Any

from django import forms, template
from django.conf import settings
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from studio import text
lazy from studio import markup

register = template.Library()
register.filter("percent", text.percent)
register.filter("points", text.points)
register.filter("dollars", text.dollars)
register.filter("counted", text.counted)
register.filter("words", lambda words: words.split())

_STATUS_ICONS = {
    **dict.fromkeys(["passed", "ready", "finished"], "check"),
    **dict.fromkeys(["failed", "cancelled"], "cross"),
    **dict.fromkeys(["unscored", "incomplete"], "alert"),
    **dict.fromkeys(["queued", "running"], "play"),
    "paused": "pause",
}


@register.simple_tag
def setting(name: str) -> object:
    return getattr(settings, name)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.simple_tag
def status(name: str) -> SafeString:
    """As colour, icon and word together."""
    label = name.replace("_", " ").capitalize()
    return format_html('<span class="status {}">{}{}</span>', name, status_icon(name), label)


@register.simple_tag
def status_icon(name: str) -> SafeString:
    return icon(_STATUS_ICONS.get(name, "pencil"))


@register.filter
def has_markup(source: str) -> bool:
    """Whether formatting it is likely to show anything new."""
    return bool(
        re.search(
            r"\*\*|`|\\[(\[]|\$[^\s\d]|\$\d+[\^\\]|\]\(|^\s*(?:[-*#>|]|\d\.) ",
            source[:5000],
            re.MULTILINE,
        )
    )


@register.filter
def markdown(source: str) -> SafeString:
    return format_html('<div class="prose">{}</div>', SafeString(markup.to_html(source)))


@register.simple_tag
def changed(mine: str, other: str, tag: str) -> SafeString:
    """The text, with the stretch in which it differs from the other marked, in whole words."""
    a, b = re.split(r"(\s+)", mine), re.split(r"(\s+)", other)
    start = _shared_start(a, b)
    end = len(a) - _shared_start(a[start:][::-1], b[start:][::-1])
    before, middle, after = ("".join(words) for words in (a[:start], a[start:end], a[end:]))
    return format_html("{0}<{1}>{2}</{1}>{3}", before, tag, middle, after)


def _shared_start(a: list[str], b: list[str]) -> int:
    differing = (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))


@register.filter
def width(share: float | None) -> str:
    return f"{100 * (share or 0):.2f}%"


@register.simple_tag
def meter(share: float | None, tone: str = "") -> SafeString:
    return format_html(
        '<svg class="meter {}" aria-hidden="true"><rect width="{}" height="100%"/></svg>',
        tone,
        width(share),
    )


@register.filter
def score(value: float | None) -> str:
    """To two decimals, and never rounded to a full score or to nothing."""
    if value is None:
        return "–"
    return f"{min(max(value, 0.01), 0.99) if 1e-9 < value < 1 - 1e-9 else value:.2f}"


@register.filter
def chance(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else f"{p:.4g}" if p < 0.1 else f"{p:.2g}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.filter
def shown(value: object) -> str:
    """A field's value, for a reader."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return (" · ".join(value) or "(empty list)") if isinstance(value, list) else str(value)


@register.filter
def brief(value: object, limit: int) -> str:
    """Django's truncatechars reads the whole text, which may be a megabyte."""
    whole = str(value)
    return whole if len(whole) <= limit else whole[: limit - 1].rstrip() + "…"


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """For users' own keys: in a template, `.items` would find a key of that name first."""
    return list(mapping.items())


@register.inclusion_tag("parts/field.html", takes_context=True)
def field(
    context: template.Context,
    bound: forms.BoundField,
    size: str = "",
    redraws: bool | str = False,
    **attributes: Any,
) -> dict[str, Any]:
    """An input with its label, help and errors. One that `redraws` decides which others show."""
    if redraws:
        action = "redraw" if redraws is True else redraws
        attributes |= {"hx-post": context["request"].path, "hx-vals": f'{{"action": "{action}"}}'}
    widget = bound.as_widget(attrs=attributes)
    is_tick = isinstance(bound.field.widget, forms.CheckboxInput)
    return {"field": bound, "widget": widget, "size": size, "is_tick": is_tick}
