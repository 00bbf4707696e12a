"""Markdown and LaTeX as HTML that can do nothing but be read."""

import html
import re
from collections.abc import Sequence
from functools import cache
from typing import Any
from xml.etree import ElementTree

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

MAX_CHARACTERS = 50_000
MAX_FORMULA_CHARACTERS = 2000

_HTML = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s strong ul "
_HTML += "table tbody td th thead tr"
_MATHML = "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub "
_MATHML += "msubsup msup mtable mtd mtext mtr munder munderover"
_MATH_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form linethickness mathvariant stretchy"
)
# A macro can expand without bound.
_MACRO = re.compile(r"\\(?:def|newcommand|renewcommand|newenvironment|DeclareMathOperator)")
_BRACKETED = re.compile(r"\\\((.{1,2000}?)\\\)|\\\[(.{1,2000}?)\\\]", re.DOTALL)


def to_html(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        return f"<pre>{html.escape(text)}</pre>"
    return _cleaner().clean(_markdown().render(text))


@cache
def _markdown() -> MarkdownIt:
    # An image would be fetched from wherever its author liked.
    markdown = MarkdownIt("js-default", {"breaks": True}).disable("image")
    # As in Pandoc, so that "$5 and $10" stays money.
    markdown.use(
        dollarmath_plugin,
        allow_space=False,
        allow_digits=False,
        allow_labels=False,
        double_inline=True,
    )
    markdown.inline.ruler.before("escape", "math_bracketed", _read_bracketed)
    for name in ("math_inline", "math_inline_double", "math_block"):
        markdown.add_render_rule(name, _render_formula)
    return markdown


@cache
def _cleaner() -> nh3.Cleaner:
    attributes = {"a": {"href"}, "ol": {"start"}, "*": set(_MATH_ATTRIBUTES.split())}
    tags, schemes = {*_HTML.split(), *_MATHML.split()}, {"http", "https", "mailto"}
    return nh3.Cleaner(tags=tags, attributes=attributes, url_schemes=schemes)


def _read_bracketed(state: Any, silent: bool) -> bool:
    """Models mostly write \\(x\\) and \\[x\\]."""
    if not (match := _BRACKETED.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("math_inline" if match[1] else "math_block", "math", 0).content = (
            match[1] or match[2]
        )
    state.pos = match.end()
    return True


def _render_formula(renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    latex, display = (
        tokens[index].content,
        "inline" if tokens[index].type == "math_inline" else "block",
    )
    as_typed = f"<code>{html.escape(latex)}</code>"
    if len(latex) > MAX_FORMULA_CHARACTERS or _MACRO.search(latex):
        return as_typed
    try:
        formula = convert_to_element(latex, display=display)
    except Exception:  # The library's errors share no base class.
        return as_typed
    # Its own serialiser unescapes everything, which would turn \\text{<b>} into markup.
    for element in formula.iter():
        element.text = element.text and html.unescape(element.text)
    return ElementTree.tostring(formula, encoding="unicode")
