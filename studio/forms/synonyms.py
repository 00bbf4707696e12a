"""Synonyms as text: each line is a group of equal terms, and groups that share a term join."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from studio.errors import PartError
from studio.text import quoted

# A term is a JSON string, or runs to a separator. A comma between digits is part of a number.
_TERM = re.compile(r'\s*(?:("(?:[^"\\]|\\.)*+")\s*|((?:[^=,]|(?<=\d),(?=\d))*+))(?:([=,])|\Z)')
_PLAIN_TERM = re.compile(r'(?![\s"])(?:[^=,\r\n]|(?<=\d),(?=\d))+(?<!\s)')


def format_synonyms(mapping: Mapping[str, str]) -> str:
    groups = defaultdict(list)
    for term, canonical in mapping.items():
        groups[canonical].append(term)
    return "\n".join(
        " = ".join(map(_format_term, [*terms, canonical])) for canonical, terms in groups.items()
    )


def parse_synonyms(
    lines: list[str], normalize: Callable[[str], str], preferred: Collection[str] = ()
) -> dict[str, str]:
    """Return a map from each normalized term to its group's canonical term. Raise PartError.

    The canonical term is one of `preferred`, or else the last term of the group's first line.
    """
    parents: dict[str, str] = {}

    def find_root(term: str) -> str:
        while (parent := parents.setdefault(term, term)) != term:
            parents[term] = parents[parent]
            term = parent
        return term

    for line in lines:
        terms = [normalize(term) for term in _split_terms(line)]
        known_terms = [term for term in terms if term in parents]
        roots = [find_root(term) for term in terms]
        default_root = find_root(known_terms[0]) if known_terms else roots[-1]
        canonical = next((root for root in roots if root in preferred), default_root)
        parents |= dict.fromkeys(roots, canonical)
    return {term: root for term in parents if (root := find_root(term)) != term}


def _split_terms(line: str) -> list[str]:
    terms = []
    for match in _TERM.finditer(line):
        terms.append(_unquote_term(match[1]) if match[1] else match[2].strip() or None)
        if not match[3]:
            break
    if len(terms) < 2 or None in terms:
        raise PartError(f"Write {quoted(line)} as two or more terms, with = between them.")
    return [term for term in terms if term is not None]


def _unquote_term(text: str) -> str:
    try:
        return str(json.loads(text, strict=False))
    except ValueError:
        return text[1:-1]


def _format_term(term: str) -> str:
    return term if _PLAIN_TERM.fullmatch(term) else json.dumps(term, ensure_ascii=False)
