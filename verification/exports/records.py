"""All that is stored about each result, read a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import batched, islice
from typing import Any, NamedTuple

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from studio import bulk
from studio.models import TemplateRevision
from studio.scoring.base import UnreadableError
from studio.scoring.numbers import read_number, write_number
from verification.judging import reasons
from verification.judging.claims import VERDICTS
from verification.models import Judgement, Pairing, Response, Result, Run
from verification.reports.results import Filters, filtered
from verification.reports.reviews import exported_reviews

# A batch is smaller where texts are long, so that it holds about this many characters.
FIRST_BATCH, LARGEST_BATCH, BATCH_CHARACTERS = 100, 500, 2_000_000
Json = dict[str, Any]


class Cost(NamedTuple):
    """Of one call."""

    milliseconds: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    created_at: datetime


class Template(NamedTuple):
    digest: str
    rule: Json | None
    numeric_fields: frozenset[str]


@dataclass(slots=True)
class Record:
    id: int
    trial_id: int
    question_id: int
    key: str
    replicate: int
    response: str | None
    outcome: str
    reason: str
    detail: str
    score: float | None
    confidence: float | None
    flags: str
    # As its revision stores it.
    question: Json
    pairing: Pairing
    template: Template | None
    # Both by name.
    fields: dict[str, Json]
    traits: dict[str, Json]
    # People's verdict as `review`, and the `reviews` behind it, if there are any.
    people: Json
    # Only if asked for: the response's, then each judgement's.
    calls: list[Cost]

    @property
    def fault(self) -> str | None:
        """What a fault left undone, in the result or in a trait."""
        found = [
            (self.reason, self.detail),
            *((t["reason"], t["why"]) for t in self.traits.values()),
        ]
        faults = ((reasons.FAULTS[why], said) for why, said in found if why in reasons.FAULTS)
        return next((f"{label}. {said}".strip() for label, said in faults), None)

    @property
    def seconds(self) -> float:
        return sum(call.milliseconds for call in self.calls) / 1000

    @property
    def reason_label(self) -> str:
        return reasons.LABELS.get(self.reason, self.reason)

    def readings(self) -> list[list[Any]]:
        """Each field's name, whether it passed, its value and its expected value, for a reader."""
        return [
            [name, field["passed"], *(_shown(field[part]) for part in ("value", "expected"))]
            for name, field in self.fields.items()
        ]

    def ratings(self) -> list[tuple[str, Any]]:
        return [(n, as_cell(t["value"])) for n, t in self.traits.items() if not t["reason"]]

    def of_fields(self, part: str) -> Json:
        return {name: field[part] for name, field in self.fields.items()}


_PLAIN = (
    *("id", "trial", "question", "question__key", "trial__replicate", "trial__response__text"),
    *("outcome", "reason", "detail", "score", "confidence", "flags"),
)
_LINKS = ("pairing", "trial__template_revision", "trial__response")
_AS_JSON = ("trial__question_revision__stored", "fields", "traits", "judgement_ids")


def records(run: Run, filters: Filters, with_calls: bool = False) -> Iterator[Record]:
    every_id = filtered(run, filters).values_list("id", flat=True).iterator()
    return records_of(run, every_id, with_calls)


def records_of(run: Run, every_id: Iterable[int], with_calls: bool = False) -> Iterator[Record]:
    pairings = run.pairings.select_related("answering__connection", "judge__connection").in_bulk()
    template_of = lru_cache(maxsize=1024)(_template)
    columns: Any = (*_PLAIN, *_LINKS, *(Cast(column, TextField()) for column in _AS_JSON))
    waiting, size = iter(every_id), FIRST_BATCH
    while ids := list(islice(waiting, size)):
        batch = Result.objects.filter(id__in=ids).order_by("trial_id", "pairing_id")
        rows = list(batch.values_list(*columns))
        length = sum(len(cell) for row in rows for cell in row if type(cell) is str)
        size = min(len(ids) * BATCH_CHARACTERS // (length or 1) + 1, LARGEST_BATCH)
        people = exported_reviews(run, {row[1] for row in rows})
        responses = _costs(Response, [row[-5] for row in rows] if with_calls else [])
        judged: list[list[int]] = [orjson.loads(row[-1]) if with_calls else [] for row in rows]
        judgements = _costs(Judgement, [id_ for own in judged for id_ in own])
        for row, own in zip(rows, judged, strict=True):
            pairing, template_id, response, question, fields, traits, _ = row[len(_PLAIN) :]
            template = template_of(template_id) if template_id else None
            calls = [responses.get(response), *map(judgements.get, own)]
            yield Record(  # type: ignore[call-arg]  # mypy cannot count a slice
                *row[: len(_PLAIN)],
                orjson.loads(question),
                pairings[pairing],
                template,
                {field["name"]: _field(field, template) for field in orjson.loads(fields)},
                {trait.pop("name"): trait for trait in orjson.loads(traits)},
                people.get(row[1], {}),
                list(filter(None, calls)),
            )


def _costs(model: type[Response | Judgement], ids: list[int]) -> dict[int, Cost]:
    return {
        row[0]: Cost(*row[1:])
        for batch in batched(filter(None, ids), 10_000)
        for row in model.objects.filter(id__in=batch).values_list("id", *Cost._fields)
    }


def _template(revision_id: int) -> Template:
    revision = TemplateRevision.objects.get(id=revision_id)
    numeric = (f["name"] for f in revision.stored["fields"] if f["type"] in ("number", "integer"))
    return Template(revision.digest, revision.stored.get("rule"), frozenset(numeric))


def _field(outcome: Json, template: Template | None) -> Json:
    parts = ("value", "expected", "passed", "weight", "credit", "quote")
    field = {name: outcome[name] for name in parts}
    if outcome.get("no_answer"):
        field["no_answer"] = True
    if outcome["note"]:
        field["note"] = outcome["note"]
    if (claims := outcome["claims"]) is not None:
        counts = Counter(claim["verdict"] for claim in claims)
        field |= {verdict: counts[verdict] for verdict in VERDICTS} | {"claims": claims}
    if template and outcome["name"] in template.numeric_fields:
        for name in ("value", "expected"):
            with suppress(UnreadableError):
                # As a fragment, so that no digit is lost to a float.
                field[name] = orjson.Fragment(write_number(read_number(field[name])))
    return field


def _shown(value: Any) -> Any:
    return value if isinstance(value, list) else as_cell(value)


def as_cell(value: Any) -> Any:
    """For a spreadsheet: as it is, or else as JSON."""
    return bulk.as_json(value) if isinstance(value, dict | list | orjson.Fragment) else value


class TraitColumns:
    """One for each of the benchmark's traits that a run rated, and one for the questions' own."""

    def __init__(self, run: Run) -> None:
        settings = run.judge_settings
        is_rated = settings.mode != "template_only"
        stored = run.rubric.stored["traits"] if run.rubric and is_rated else []
        self.shared: dict[str, Json] = {
            trait["name"]: trait
            for trait in sorted(stored, key=lambda trait: trait["name"])
            if not settings.trait_names or trait["name"] in settings.trait_names
        }
        own = run.trials.filter(question_revision__stored__has_key="traits")
        self.has_own = is_rated and own.exists()

    def cells(self, values: Json) -> Json:
        cells = {f"rubric_{name}": values.get(name) for name in self.shared}
        own = {name: value for name, value in values.items() if name not in self.shared}
        return cells | ({"question_specific_rubrics": own or None} if self.has_own else {})
