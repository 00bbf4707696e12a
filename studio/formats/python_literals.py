"""Parses lists and objects as Python, pandas and NumPy print them. Nothing is evaluated."""

import ast
import re
import warnings
from typing import Any

from studio.formats.limits import MAX_NESTING
from studio.text import storable

# The closing quote is optional, so that an unclosed string is scanned only once.
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
# NumPy prints no commas between the items of an array.
_ITEM_WITHOUT_COMMA = re.compile(rf"""({_STRING}|\}})(\s++(?=['"{{]))?""")
_NUMPY_WRAPPER = re.compile(r"(?:np\.|numpy\.)?(?:array|str_|u?int\d+|float\d+)")


def parse_python_literal(text: str) -> Any:
    """Return the list or object that `text` spells out, or None."""
    if "'" not in text and '"' not in text and not text.startswith("array("):
        return None
    source = _ITEM_WITHOUT_COMMA.sub(lambda match: match[1] + ", " * bool(match[2]), text.strip())
    try:
        with warnings.catch_warnings(action="ignore"):  # Of escapes such as "\d".
            value = _convert_node(ast.parse(source, mode="eval").body, source.encode().splitlines())
    except ValueError, SyntaxError, RecursionError, MemoryError:
        return None
    return value if isinstance(value, list | dict) else None


def _convert_node(node: ast.expr | None, lines: list[bytes], depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise ValueError(f"The literal is nested more than {MAX_NESTING} levels deep.")
    match node:
        case ast.Constant(value=str(value)):
            return storable(value)
        case ast.Constant(value=None | bool() as value):
            return value
        case (
            ast.Constant(value=int() | float())
            | ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float()))
        ):
            # As source text, so that 1.10 stays 1.10.
            return lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_convert_node(item, lines, depth + 1) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {
                str(_convert_node(key, lines, depth + 1)): _convert_node(item, lines, depth + 1)
                for key, item in zip(keys, values, strict=True)
            }
        case ast.Call(func=name, args=[argument]) if _NUMPY_WRAPPER.fullmatch(ast.unparse(name)):
            return _convert_node(argument, lines, depth + 1)
    raise ValueError(f"{type(node).__name__} is not a literal.")
