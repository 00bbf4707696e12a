"""Logged questions and answers, as a benchmark with recorded responses."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

import orjson

from studio.actions.tables import Imported, import_table
from studio.errors import InputError
from studio.formats.cells import parse_json
from studio.formats.limits import MAX_CELL_CHARACTERS, MAX_ID_CHARACTERS, RowError
from studio.formats.rows import TableOptions
from studio.models import Workspace
from studio.text import counted, storable
from verification.judging.requests import Json
from verification.langfuse.project import Project
from verification.langfuse.sending import ORIGIN, OURS, PROJECT
from verification.providers.layouts import MISSING, at

# Where SDKs and frameworks put the text. The last two inputs are those of `@observe`.
_INPUTS = ("messages", "question", "input", "query", "prompt", "kwargs", "args.0")
_OUTPUTS = ("choices.0.message", "answer", "content", "output", "response", "text", "messages")
_ROLES = {"human": "user", "ai": "assistant"}


@dataclass(frozen=True)
class Wanted:
    session: str | None = None
    trace_name: str | None = None
    # Observations of this name, in place of each trace's root.
    observation: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    limit: int | None = None
    question_path: str = ""
    response_path: str = ""
    reference_key: str = "reference"

    def query(self) -> Json:
        named = {"type": "string", "column": "traceName", "operator": "=", "value": self.trace_name}
        return {
            "fields": "core,basic,io,metadata,model",
            # Or they would be cut at 200 characters.
            "expand_metadata": f"{self.reference_key},question_id,answering",
            "session_id": self.session,
            "name": self.observation,
            "is_root_observation": None if self.observation else True,
            "from_start_time": self.since,
            "to_start_time": self.until,
            "filter": orjson.dumps([named]).decode() if self.trace_name else None,
        }


def fetch_benchmark(
    workspace: Workspace, project: Project, wanted: Wanted, name: str, options: TableOptions
) -> Imported:
    """All or nothing."""
    found = {o.id: o for o in islice(project.observations(**wanted.query()), wanted.limit)}
    rows, used = _rows(sorted(found.values(), key=lambda o: (o.start_time, o.id)), wanted)
    left_out = (
        f"{counted(len(found) - used, 'observation')} failed, or had no question or no response "
        "to read. --question and --response say where they are."
    )
    if not rows:
        raise InputError(left_out if found else "Langfuse has no observation that matches.")
    with tempfile.TemporaryFile() as file:
        file.writelines(orjson.dumps(row | {PROJECT: project.identity}) + b"\n" for row in rows)
        imported = import_table(workspace, file, "langfuse.jsonl", options, name)
    imported.warnings += [left_out] * (used < len(found))
    return imported


def _rows(observations: Iterable[Any], wanted: Wanted) -> tuple[list[Json], int]:
    """Models that were asked the same share a row. A model that was asked again gets another."""
    alike: dict[tuple[str, str, str], list[Json]] = defaultdict(list)
    times: Counter[object] = Counter()
    rows: dict[str, Json] = {}
    for observation in observations:
        about = observation.metadata or {}
        question, response = observation.input, observation.output
        if OURS not in about or wanted.question_path:
            question = _text(question, wanted.question_path, _INPUTS)
        if OURS not in about or wanted.response_path:
            response = _text(response, wanted.response_path, _OUTPUTS) or _whole(response, wanted)
        if observation.level == "ERROR" or not all(map(_is_usable, (question, response))):
            continue
        model = _word(about.get("answering") or observation.model or "langfuse")
        key, reference = _word(about.get("question_id")), _word(about.get(wanted.reference_key))
        same = alike[asked := (key, question, reference)]
        if times[asked, model] == len(same):
            is_free = key.strip() and key.strip() not in rows and len(key) <= MAX_ID_CHARACTERS
            key = key.strip() if is_free else observation.id
            rows[key] = {"id": key, "question": storable(question), "answer": reference}
            same.append(rows[key])
        own = {f"response:{model}": storable(response), ORIGIN.format(model): observation.trace_id}
        same[times[asked, model]] |= own
        times[asked, model] += 1
    return list(rows.values()), times.total()


def _word(value: object) -> str:
    return storable(value if isinstance(value, str) else "" if value is None else _json(value))


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _is_usable(text: object) -> bool:
    return isinstance(text, str) and bool(text.strip()) and len(text) <= MAX_CELL_CHARACTERS


def _whole(logged: object, wanted: Wanted) -> object:
    """An object of an unknown shape is a structured response, which a judge can read."""
    value = _decoded(logged)
    is_own = isinstance(value, dict) and value and not {"role", "choices"} & value.keys()
    return logged if is_own and not wanted.response_path else None


def _decoded(logged: object) -> object:
    """Langfuse gives everything as text, whether or not it was logged as JSON."""
    if isinstance(logged, str) and logged.startswith(("{", "[", '"')):
        with suppress(RowError):
            return parse_json(logged)
    return logged


def _text(logged: object, path: str, usual: tuple[str, ...]) -> str:
    value = at(_decoded(logged), path) if path else _decoded(logged)
    return _within(value, usual)


def _within(value: object, usual: tuple[str, ...]) -> str:
    if value is MISSING or value is None:
        return ""
    if not isinstance(value, dict | list):
        return _word(value)
    if isinstance(value, list):
        return _in_list(value, usual)
    if usual is _OUTPUTS and {"answer", "confidence"} <= value.keys():
        return ""  # It is kept whole, so that its confidence counts.
    return next((text for path in usual if (text := _within(at(value, path), usual))), "")


def _in_list(items: list[Any], usual: tuple[str, ...]) -> str:
    """Of a chat, its last message from that side. Of a message's blocks, all that are text."""
    if not (items and all(isinstance(item, dict) for item in items)):
        # One text in a list is a batch of one. More are the answer itself.
        return _word(items[0] if len(items) == 1 else items) if items and usual is _OUTPUTS else ""
    roles = [str(item.get("role") or item.get("type")).lower() for item in items]
    roles = [_ROLES.get(role, role) for role in roles]
    if {"user", "assistant", "system"} & set(roles):
        wanted = "user" if usual is _INPUTS else "assistant"
        said = (
            item.get("content") for item, role in zip(items, roles, strict=True) if role == wanted
        )
        return next(filter(None, (_within(content, usual) for content in reversed(list(said)))), "")
    if all("type" in item for item in items):
        # A question about a picture cannot be judged without it.
        has_picture = usual is _INPUTS and any("image" in role for role in roles)
        texts = (item.get("text") for item in items if not has_picture)
        return "\n".join(text for text in texts if isinstance(text, str))
    return (
        _within(items[0], usual) if len(items) == 1 else _json(items) if usual is _OUTPUTS else ""
    )
