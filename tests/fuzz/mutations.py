"""Small changes to sound input that keep most of its structure, so that they reach far in."""

import ast
import copy
import json
import re
import warnings
from contextlib import suppress

WORDS = [
    *["", " ", "\n", "\r", "\t", "\0", "\ud800", "\x1b", "\x85", "\u2028", "\ufeff", "İß水🙂"],
    *[
        "'",
        '"',
        '"""',
        "\\",
        ",",
        ";",
        "|",
        ".",
        "-",
        "=1",
        "%s",
        "{",
        "}",
        "{0}",
        "{{a}}",
        "[",
        "(",
    ],
    *["0", "-0", "007", "1.10", "1,234", "1e999", "9" * 30, "9" * 5000, "²", "٤", "NaN", "inf"],
    *["null", "true", "None", "[]", "{}", "['a']", '{"a": 1}', "[1]", "[" * 60 + "]" * 60, "A"],
    *["(?", "(a+)+$", "a{99999}", "\\p{", "(?R)", "%", "%Y%Y", "{answer}", "{none}", "{json}1"],
    *["\n#### 1", "<think>", "</think>", "```", "_x0000_", "id", "answer", "metadata", "__class__"],
]
# JSON that Python's own values cannot spell.
RAW = ["1e999", "-1e-999", "1.10", "9" * 5000, "[" * 99 + "]" * 99, "[" * 3000 + "]" * 3000]
RAW += ['{"a": 1, "a": 2}', "1e99999999999999999999"]
NUMBERS = [0, 1, -1, 2, 2.5, 2**31, 2**63, 10**30, 1e308, 5e-324, float("nan")]
VALUES = [None, True, False, *NUMBERS]
VALUES += [[], {}, [[]], [None], [{}], ["a", "a"], {"a": []}, {"": ""}]
VALUES += [f"RAW{number}RAW" for number in range(len(RAW))]
EXPRESSIONS = [
    *["None", "True", "0", "-1", "0.5", "1e999", "-1e999", "1e-999", "9" * 30, "9" * 150, "1j"],
    *["b''", "...", "()", "[[]]", "{}", "{1: 2}", "[None]", "[1, 'a']", "f'{x}'", "self", "x"],
    *["lambda: 0", "Answer", "ExactMatch", "AllOf(conditions=[])", "Literal[()]", "dict", "'int'"],
]


def text(rng, original):
    start = rng.randint(0, len(original))
    end = min(start + rng.choice([0, 0, 1, 3, 20]), len(original))
    match rng.randrange(8):
        case 0 | 1:
            return rng.choice(WORDS)
        case 2:
            piece = (original[start:end] or rng.choice(WORDS))[:3]
            return original[:start] + piece * rng.choice([2, 300, 300, 30_000]) + original[start:]
        case 3:
            return original[:start] + original[end:]
    return original[:start] + rng.choice(WORDS) + original[end:]


def data(rng, original):
    place = rng.randint(0, len(original))
    if rng.random() < 0.2:
        return original[:place]
    return original[:place] + rng.randbytes(rng.randint(0, 2)) + original[place + 1 :]


def _places(node):
    for key in range(len(node)) if isinstance(node, list) else node:
        yield node, key
        if isinstance(node[key], list | dict):
            yield from _places(node[key])


def tree(rng, original):
    """Lists and objects, down into the JSON and the Python that their texts hold."""
    root = [copy.deepcopy(original)]
    for _ in range(rng.choice([1, 1, 2, 3])):
        places = list(_places(root))
        (parent, key), (other, other_key) = rng.choices(places[1:] or places, k=2)
        value, way = parent[key], rng.randrange(10)
        if isinstance(value, str) and way > 3:
            parent[key] = _within(rng, value)
        elif isinstance(value, int | float) and way > 5:
            parent[key] = rng.choice(NUMBERS)
        elif way == 0 and parent is not root:
            del parent[key]
        elif way == 1 and isinstance(parent, dict):
            parent[text(rng, key)] = parent.pop(key)
        elif way == 1:
            parent.append(copy.deepcopy(value))
        else:
            choices = [other[other_key], rng.choice(WORDS), *rng.choices(VALUES, k=3)]
            parent[key] = copy.deepcopy(rng.choice(choices))
    return root[0]


def _within(rng, original):
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
        if "(BaseAnswer)" in original:
            return source(rng, original)
        if original.startswith(("{", "[")) and rng.random() < 0.9:
            return as_json(tree(rng, json.loads(original)))
    return text(rng, original)


def as_json(value):
    return re.sub(r'"RAW(\d)RAW"', lambda found: RAW[int(found[1])], json.dumps(value))


def encoded(string):
    return string.encode(errors="surrogatepass")


def source(rng, original, donor=""):
    """Python, with a node of its own or of `donor` in the place of another."""
    with warnings.catch_warnings(action="ignore"):
        module, others = ast.parse(original), list(ast.walk(ast.parse(f"{original}\n{donor}")))
    for _ in range(rng.choice([1, 1, 2, 3])):
        places = []
        for node in ast.walk(module):
            for name, child in ast.iter_fields(node):
                if isinstance(child, list):
                    places += [(child, index) for index in range(len(child))]
                elif isinstance(child, ast.expr | ast.operator | ast.boolop | ast.unaryop):
                    places.append((vars(node), name))
        parent, key = rng.choice(places)
        if not isinstance(node := parent[key], ast.AST):
            continue
        if isinstance(parent, list) and parent[1:] and rng.random() < 0.2:
            del parent[key]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and rng.random() < 0.6:
            node.value = text(rng, node.value)
        elif isinstance(node, ast.Constant) and rng.random() < 0.6:
            node.value = rng.choice(NUMBERS)
        elif isinstance(node, ast.expr) and rng.random() < 0.4:
            parent[key] = ast.parse(rng.choice(EXPRESSIONS), mode="eval").body
        else:
            is_loose = not node._fields or (isinstance(node, ast.expr) and rng.random() < 0.3)
            kind = type(node).__base__ if is_loose else type(node)
            alike = [other for other in others if isinstance(other, kind)]
            parent[key] = copy.deepcopy(rng.choice(alike or [node]))
    try:
        return ast.unparse(module)
    except AttributeError, ValueError, IndexError, TypeError:
        return text(rng, original)


def markup(rng, original):
    """XML, with one attribute's value or one element's text changed."""
    found = rng.choice(list(re.finditer(r'(?<==")[^"]*|(?<=>)[^<]+|<[^<>]*/>', original)))
    value = rng.choice([text(rng, found[0]), text(rng, found[0]), "XFD1048576", "-1", "1e308", "s"])
    return original[: found.start()] + value + original[found.end() :]
