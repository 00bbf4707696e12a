"""Differences in how text is typeset that never change what it says."""

import unicodedata

import regex

_EQUIVALENTS = str.maketrans(
    dict.fromkeys("‘’‛ʼ´", "'")
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff")
    | {"。": ".", "、": ",", "µ": "μ"}
)
# NFKC on all of the text would also turn 10² into 102.
_WIDTH_VARIANTS = regex.compile("[\uff01-\uffee]+")
_WRAPPERS = regex.compile(
    r"""(?| \*{1,3}([^*]+)\*{1,3} | _{1,2}([^_]+)_{1,2} | `([^`]+)` | \$([^$]+)\$ | \\\((.+)\\\)
    | \\(?:boxed|text(?:bf)?)\{(.+)\} | ["“„«「]([^"“”«»「」]+)["”“»」] | '(.+)' | \*\*\ (.+)
    | ([^*]+)\*\* | (.*[^.])[.!] )""",
    regex.VERBOSE,
)
MAX_WRAPPER_DEPTH = 6


def fold_typography(text: str) -> str:
    """Return `text` with one form of each apostrophe, hyphen, space and character width."""
    if text.isascii():
        return text
    narrow = _WIDTH_VARIANTS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return narrow.translate(_EQUIVALENTS)


def list_unwrapped_forms(text: str) -> list[str]:
    """Return `text`, then what is left as each emphasis, quote or final full stop is removed."""
    forms = [text]
    while len(forms) <= MAX_WRAPPER_DEPTH:
        if not (match := _WRAPPERS.fullmatch(fold_typography(forms[-1]).strip())):
            break
        forms.append(match[1].strip())
    return forms
