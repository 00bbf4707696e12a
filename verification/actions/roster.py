"""Notes at a run's launch what its reports would otherwise read every question for."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import batched
from typing import Any

import orjson
from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast

from studio import bulk
from studio.formats.cells import unpacked
from studio.text import fingerprint
from verification.models import Group, Roster, Run, RunModel

NONE, OWN_TEMPLATE = "(none)", "(a question's own)"
MOST_COLUMNS, MOST_VALUES = 50, 1000
# Past this many questions, a column in which nine values in ten differ is an id or a note.
FEW, VARIED = 12, 0.9
_ASKED = ("text", "earlier_messages", "options", "passages")

Kind = Group.Kind
# A kind and a metadata column.
Dimension = tuple[str, str]


def record_roster(run: Run, answering: RunModel) -> None:
    trials = run.trials.filter(answering=answering, replicate=1).order_by("id")
    rows = trials.values_list(
        "question",
        Cast("question_revision__stored", TextField()),
        "template_revision__digest",
        "template_revision__template__name",
    )
    ids, asked, expected, templates = [], [], [], []
    groups = _Groups()
    for id_, stored, template, template_name in rows.iterator():
        question = orjson.loads(stored)
        ids.append(id_)
        asked.append(fingerprint([question.get(part) for part in _ASKED]))
        expected.append(fingerprint(_expectations(question)))
        templates.append(int(template[:15], 16) if template else 0)
        groups.add(id_, question, template_name or (OWN_TEMPLATE if template else NONE))
    columns = list(map(bulk.as_json, (ids, asked, expected, templates)))
    bulk.insert(Roster, "questions asked expected templates", [columns], run_id=run.id)
    for batch in batched(groups.rows(ids), 2000):
        with transaction.atomic():
            bulk.insert(Group, "kind column value questions", batch, run_id=run.id)


def _expectations(question: dict[str, Any]) -> list[Any]:
    return [question.get(part) for part in ("reference", "alternatives", "expected", "overrides")]


class _Groups:
    def __init__(self) -> None:
        self.members: dict[Dimension, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.too_varied: set[Dimension] = set()

    def add(self, id_: int, question: dict[str, Any], template: str) -> None:
        self._note((Kind.TEMPLATE, ""), id_, [template])
        if tags := question.get("tags"):
            self._note((Kind.TAG, ""), id_, tags)
        for column, value in _columns(question.get("metadata", {})):
            dimension = (Kind.METADATA, _label(column))
            has_room = dimension in self.members or len(self.members) < MOST_COLUMNS
            if has_room and dimension[1] and dimension not in self.too_varied:
                self._note(dimension, id_, value if isinstance(value, list) else [value])
                if len(self.members[dimension]) > MOST_VALUES:
                    self.too_varied.add(dimension)
                    del self.members[dimension]

    def _note(self, dimension: Dimension, id_: int, values: list[Any]) -> None:
        members = self.members[dimension]
        for label in filter(None, map(_label, values)):
            if not (ids := members[label]) or ids[-1] != id_:
                ids.append(id_)

    def rows(self, every_id: list[int]) -> Iterator[bulk.Row]:
        for (kind, column), members in self.members.items():
            varied = len(members) > max(FEW, VARIED * sum(map(len, members.values())))
            if not members or (kind == Kind.METADATA and varied):
                continue
            if rest := set(every_id).difference(*members.values()):
                members[NONE] += sorted(rest)
            for value, ids in members.items():
                yield kind, column, value, bulk.as_json(ids)


def _columns(metadata: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """An object, or a text that spells one out, gives a column for each of its keys."""
    for column, value in metadata.items():
        inner = unpacked(value) if isinstance(value, str) and value[:1] == "{" else value
        if isinstance(inner, dict):
            yield from ((f"{column}.{key}", item) for key, item in inner.items())
        else:
            yield column, value


def _label(value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        return ""
    text = value if isinstance(value, str) else bulk.as_json(value)
    return " ".join(text[:200].split())
