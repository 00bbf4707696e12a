"""Identifies the code of a function model, so that a changed function is called again."""

import dis
import inspect
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

from studio.text import digest

_LIBRARY_DIRECTORIES = tuple(
    {sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}
)
_LOCATIONS = ("__firstlineno__", "__module__")
_CONSTANT_TYPES = (str, bytes, int, float, bool, type(None))
_MAX_CONTAINER_DEPTH = 8
_MUTATING_METHODS = {"append", "extend", "insert", "pop", "setdefault", "update", "clear"}


def compute_source_hash(function: object) -> str:
    """Hash the code of `function`, and the user's own code and constants that it refers to.

    Installed libraries are not part of the hash. A dict or list is, if its name is in uppercase.
    """
    return digest(list(_describe(function, {}, is_root=True)))


def _describe(value: object, visited: dict[int, object], is_root: bool = False) -> Iterator[str]:
    if isinstance(value, _CONSTANT_TYPES):
        yield ascii(value)
    elif id(value) not in visited:
        visited[id(value)] = value  # The reference keeps the id from being used again.
        if isinstance(value, FunctionType) and (is_root or _is_user_code(value)):
            yield from _describe_code(value.__code__)
        if isinstance(value, FunctionType | ModuleType) and _is_user_code(value):
            yield _read_module_source(value)
        for part in _list_dependencies(value, is_root):
            yield from _describe(part, visited)


def _list_dependencies(value: object, is_root: bool) -> list[object]:
    match value:
        case tuple():
            return list(value)
        case partial():
            return [value.func, *value.args, *sorted(value.keywords.items())]
        case MethodType():
            return [value.__func__, value.__self__]
        case FunctionType() if is_root or _is_user_code(value):
            defaults = [value.__defaults__, *(value.__kwdefaults__ or {}).items()]
            return [*defaults, *_list_read_variables(value), getattr(value, "__wrapped__", None)]
        case type() if _is_user_code(value):
            return [*value.__bases__, *(v for k, v in vars(value).items() if k not in _LOCATIONS)]
    if isinstance(value, ModuleType | type) or not _is_user_code(type(value)):
        return [getattr(value, "__wrapped__", None)] if callable(value) else []
    # Numbers on an instance may be counters. Its texts are settings, such as a prompt.
    return [
        type(value),
        *(v for v in getattr(value, "__dict__", {}).values() if isinstance(v, str)),
    ]


def _list_read_variables(function: FunctionType) -> list[object]:
    """Return the global and enclosed values that `function` reads and never assigns."""
    instructions = [i for code in _walk_code(function.__code__) for i in dis.get_instructions(code)]
    assigned = {i.argval for i in instructions if i.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    names = (i.argval for i in instructions if i.opname == "LOAD_GLOBAL")
    variables = {name: function.__globals__.get(name) for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is still empty.
            variables[name] = cell.cell_contents
    mutated = _find_mutated_globals(instructions)
    return [
        _freeze_container(value) if name.isupper() and name not in mutated else value
        for name, value in variables.items()
        if name not in assigned
    ]


def _find_mutated_globals(instructions: list[dis.Instruction]) -> set[str]:
    """Return the globals on a line that mutates a container, such as a cache or a call log."""
    lines = {
        i.line_number
        for i in instructions
        if i.opname == "STORE_SUBSCR" or (i.opname == "LOAD_ATTR" and i.argval in _MUTATING_METHODS)
    }
    return {i.argval for i in instructions if i.opname == "LOAD_GLOBAL" and i.line_number in lines}


def _freeze_container(value: object, depth: int = 0) -> object:
    """Return a dict or list as nested tuples. `depth` ends the recursion in a cyclic one."""
    if not isinstance(value, dict | list | tuple) or depth > _MAX_CONTAINER_DEPTH:
        return value
    items = value.items() if isinstance(value, dict) else value
    return tuple(_freeze_container(item, depth + 1) for item in items)


def _describe_code(root: CodeType) -> Iterator[str]:
    """Bytecode is there even where source is not, as in a notebook, and has no line numbers."""
    for code in _walk_code(root):
        constants = (c for c in code.co_consts if not isinstance(c, CodeType))
        ordered = [sorted(map(ascii, c)) if isinstance(c, frozenset) else c for c in constants]
        yield f"{code.co_code.hex()} {code.co_names!a} {ordered!a}"


def _walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk_code(constant)


def _read_module_source(value: FunctionType | ModuleType) -> str:
    """The main script is left out: it also holds the call that starts the run."""
    module = inspect.getmodule(value)
    with suppress(OSError, TypeError):
        if module and module.__name__ != "__main__":
            return inspect.getsource(module)
    return ""


def _is_user_code(value: FunctionType | ModuleType | type) -> bool:
    module = inspect.getmodule(value)
    if module is None or module.__name__ == "__main__":
        return True
    path = getattr(module, "__file__", None)
    is_ours = module.__name__.partition(".")[0] in ("studio", "verification")
    return bool(path) and not is_ours and not str(path).startswith(_LIBRARY_DIRECTORIES)
