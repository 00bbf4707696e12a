"""The models that the bench, Test all and drafts call."""

from collections.abc import Sequence
from typing import Any

from django.http import QueryDict

from studio.errors import InputError
from studio.forms.base import fill
from studio.models import Benchmark
from verification.actions.connections import offered
from verification.actions.control import visible_runs
from verification.actions.launch import Launch, ModelChoice
from verification.bench.desk import Models
from verification.forms.launch import ROLES, ModelRow
from verification.models import Checkup

LABELS = {"answering": "Answering model", "judge": "Judge", "embedding": "Embedding model"}


def values_of(role: str, choice: ModelChoice) -> dict[str, Any]:
    assert choice.connection
    values = {"name": choice.name, "connection": str(choice.connection.id)}
    return {f"bench-{role}-{n}": v for n, v in (values | choice.settings.model_dump()).items()}


class BenchModels:
    """A role that `posted` leaves out has the model last used here, or else the last run's."""

    def __init__(self, benchmark: Benchmark, posted: QueryDict | None = None) -> None:
        self.benchmark, self.data = benchmark, QueryDict(mutable=True)
        self.connections = {str(c.id): c for c in offered(benchmark.workspace)}
        given = {n: v for n, v in (posted or {}).items() if n.startswith(_PREFIXES)}
        if not all(f"{prefix}name" in given for prefix in _PREFIXES):
            fill(self.data, self._usual())
        fill(self.data, given)
        self.rows: dict[str, ModelRow] = {}
        for role in ROLES if self.connections else ():
            self._add_row(role)

    def _add_row(self, role: str) -> None:
        self.rows[role] = row = ModelRow(self.data, f"bench-{role}", self.connections)
        row.fields["name"].label = LABELS[role]

    def _usual(self) -> dict[str, Any]:
        usual: dict[str, Any] = {}
        if run := visible_runs().filter(benchmark=self.benchmark).order_by("-number").first():
            like = Launch.like(run, self.benchmark)
            embedding = [like.embedding] if like.embedding else []
            for role, choices in zip(ROLES, (like.answering, like.judges, embedding), strict=True):
                if live := [c for c in choices if c.connection and c.connection.offered]:
                    usual |= values_of(role, live[0])
        kept = Checkup.objects.filter(benchmark=self.benchmark).values_list("chosen", flat=True)
        chosen = kept.first() or {}
        for prefix in _PREFIXES:
            if (
                chosen.get(f"{prefix}name")
                and chosen.get(f"{prefix}connection") in self.connections
            ):
                usual |= {name: v for name, v in chosen.items() if name.startswith(prefix)}
        return usual

    def prefer_judge(self, judges: Sequence[ModelChoice]) -> None:
        if judges and self.models().judge not in judges:
            fill(self.data, values_of("judge", judges[0]))
            self._add_row("judge")

    def problems(self) -> list[str]:
        return [
            f"{LABELS[role]}, {str(row[name].label).lower()}: {messages[0]}"
            for role, row in self.rows.items()
            for name, messages in row.errors.items()
        ]

    def models(self) -> Models:
        named = {
            r: row for r, row in self.rows.items() if row.is_valid() and row.cleaned_data["name"]
        }
        return Models(**{role: row.choice() for role, row in named.items()})

    def inputs(self) -> dict[str, Any]:
        models, inputs = self.models(), dict[str, Any]()
        for role in ROLES:
            inputs |= (
                values_of(role, choice)
                if (choice := getattr(models, role))
                else {f"bench-{role}-name": ""}
            )
        return inputs

    def confirm(self) -> None:
        """Before a call. Raises InputError."""
        if problems := self.problems():
            raise InputError(*problems)
        self.remember()

    def remember(self) -> None:
        Checkup.objects.update_or_create(
            benchmark=self.benchmark, defaults={"chosen": self.inputs()}
        )


_PREFIXES = tuple(f"bench-{role}-" for role in ROLES)
