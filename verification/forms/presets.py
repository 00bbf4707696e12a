"""What the launch page's buttons do with presets."""

from django.http import QueryDict

from studio.errors import InputError
from studio.forms.base import fill
from studio.models import Benchmark
from studio.text import quoted
from verification.actions import presets
from verification.actions.configs import config_of, launch_of
from verification.forms.launch import LaunchForm, LimitsForm, data_of
from verification.models import RunPreset

# No part of a preset.
_STAYING = ("preset", "name", "reuse", "release", "tag", "positions", "keys", "drafts")


def apply(data: QueryDict, action: str, benchmark: Benchmark) -> tuple[QueryDict, list[str]]:
    """The form's new data, and what to tell its user. Raises InputError."""
    workspace, chosen = benchmark.workspace, data.get("preset", "")
    if action == "save-preset":
        if not (launch := LaunchForm(data, benchmark).launch()):
            raise InputError("Some inputs need another look.")
        if any(choice.traces for choice in launch.answering):
            raise InputError("Manual traces cannot be saved in a preset.")
        if any(model.is_replay for model in launch.run_models()):
            raise InputError("A model that cannot be called from here cannot be saved in a preset.")
        saved = presets.save_preset(workspace, data.get("preset_name", ""), config_of(launch))
        fill(data, {"preset": saved.name, "preset_name": saved.name})
        return data, [f"The preset {quoted(saved.name)} is saved for this workspace."]
    if action == "delete-preset" and chosen:
        presets.find(RunPreset, workspace, chosen).delete()
        data["preset"] = ""
        return data, [f"The preset {quoted(chosen)} is deleted. Its choices are still below."]
    if action == "use-preset" and chosen:
        config = presets.config_in(presets.find(RunPreset, workspace, chosen))
        launch, notes = launch_of(config, benchmark, for_members=True)
        fresh = data_of(launch)
        limits = LimitsForm.values_of(launch)
        # A limit that was typed stays, unless the preset has its own.
        fill(
            fresh, {name: data.get(name) for name in (*_STAYING, *limits)} | {"preset_name": chosen}
        )
        fill(fresh, {name: value for name, value in limits.items() if value is not None})
        return fresh, notes
    return data, []
