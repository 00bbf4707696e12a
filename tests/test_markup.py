import re

import pytest

from studio.markup import to_html


@pytest.mark.parametrize(
    "source",
    [r"$\frac{1}{2}$", r"$$\frac{1}{2}$$", r"So \(\frac{1}{2}\).", "\\[\n\\frac{1}{2}\n\\]"],
)
def test_maths_becomes_mathml(source):
    assert "<mfrac>" in to_html(source)


def test_markdown_is_formatted_and_money_is_not_maths():
    assert to_html("**Pay** $5 and $10") == "<p><strong>Pay</strong> $5 and $10</p>\n"


@pytest.mark.parametrize(
    "source",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "![x](https://example.com/x.png) [x](javascript:alert(1))",
        r"$\text{<img src=x onerror=alert(1)>}$",
        r"$\href{javascript:alert(1)}{x}\style{color:red}{y}$",
        r"$\def\a{\a\a}\a$ $\frac{<img>$",
    ],
)
def test_nothing_in_it_runs_or_loads(source):
    tags = " ".join(re.findall(r"<[^>]+>", to_html(source)))
    assert tags
    assert not re.search("script|img|src|onerror|style=", tags)


def test_a_formula_that_cannot_be_read_is_shown_as_typed():
    assert "<code>x^1^2</code>" in to_html("$x^1^2$")
