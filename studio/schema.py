"""An operation for migrations."""

from collections.abc import Sequence
from typing import Any

from django.db.migrations import CreateModel
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState


class CreateModels(Operation):
    """In one step, as Django builds every related model again at each, for seconds in all."""

    reversible = False

    def __init__(self, models: Sequence[CreateModel]) -> None:
        self.models = models

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        vars(state).pop("apps", None)  # The built models. They are built again on next use.
        for model in self.models:
            model.state_forwards(app_label, state)

    def database_forwards(self, *arguments: Any) -> None:
        for model in self.models:
            model.database_forwards(*arguments)
