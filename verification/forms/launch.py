"""The launch page's form. As in the editor, its whole state is the posted data."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args
from uuid import UUID

from django import forms
from django.http import QueryDict

from studio.actions.benchmarks import recorded_models
from studio.forms.base import ExampleForm, Form, Rows, Text, fill, lines
from studio.forms.releases import release_choice
from studio.models import Benchmark
from studio.scoring.question import Example
from verification.actions.connections import offered
from verification.actions.control import visible_runs
from verification.actions.launch import Launch, ModelChoice
from verification.actions.launch_checks import MAX_REPLICATES
from verification.actions.selection import Selection
from verification.forms.carried import Carried
from verification.judging.answering import AnswerSettings
from verification.judging.requests import Effort, ModelSettings
from verification.judging.settings import JudgeSettings
from verification.models import Connection, Run, RunModel, RunPreset

ROLES = ("answering", "judge", "embedding")


class ModelRow(Form):
    name = forms.CharField(max_length=200, required=False, label="Model")
    temperature = forms.FloatField(min_value=0, max_value=2, required=False)
    max_tokens = forms.IntegerField(
        min_value=1, max_value=10**7, required=False, label="Output limit"
    )
    effort = forms.ChoiceField(
        choices=[("", "Not set"), *((e, e) for e in get_args(Effort))],
        required=False,
        label="Reasoning effort",
    )
    system_prompt = Text(max_length=1_000_000, label="System prompt of its own")
    alias = forms.CharField(max_length=200, required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict, prefix: str, connections: dict[str, Connection]) -> None:
        super().__init__(data, prefix=prefix)
        self.connections = connections
        self.answers = "answering" in prefix
        able = {key: c for key, c in connections.items() if self.answers or not c.is_application}
        choices = [(key, connection.name) for key, connection in (able or connections).items()]
        self.fields["connection"] = forms.ChoiceField(choices=choices)
        data.setdefault(self.add_prefix("connection"), choices[0][0])
        suggestions = {"list": f"models-{self.value_of('connection')}", "autocomplete": "off"}
        self.fields["name"].widget.attrs |= suggestions | {"placeholder": "Type or pick a model"}

    def clean(self) -> None:
        chosen = self.connections.get(self.cleaned_data.get("connection", ""))
        if chosen and chosen.is_application and self.cleaned_data.get("name") and not self.answers:
            self.add_error("name", "An application can only answer. Connect a model for this.")

    def has_settings(self) -> bool:
        return any(map(self.value_of, ModelSettings.model_fields))

    def choice(self) -> ModelChoice:
        cleaned = self.cleaned_data
        given = {name: cleaned[name] for name in ModelSettings.model_fields if cleaned[name] != ""}
        return ModelChoice(
            cleaned["name"],
            self.connections[cleaned["connection"]],
            ModelSettings(**given),
            alias=cleaned["alias"],
        )


class LimitsForm(Form):
    max_cost = forms.FloatField(min_value=0, required=False, label="Spending cap, $")
    minutes = forms.FloatField(
        min_value=0.01, max_value=10**6, required=False, label="Time limit, minutes"
    )

    def limits(self) -> dict[str, Any]:
        minutes = self.cleaned_data["minutes"]
        return {"max_cost": self.cleaned_data["max_cost"], "time_limit": minutes and 60 * minutes}

    @staticmethod
    def values_of(run: Run | Launch) -> dict[str, Any]:
        return {"max_cost": run.max_cost, "minutes": run.time_limit and run.time_limit / 60}


class LaunchForm(LimitsForm):
    name = forms.CharField(max_length=200, required=False, label="Name of this run")
    system_prompt = Text(rows=3, max_length=1_000_000, help_text="For the answering models only.")
    own_examples = forms.BooleanField(
        required=False, label="Show each question's own examples first"
    )
    confidence = forms.BooleanField(
        required=False, label="Ask for an explanation, an answer and a confidence"
    )
    mode = forms.ChoiceField(
        choices=[
            ("template_and_rubric", "Fields and traits"),
            ("template_only", "Fields only"),
            ("rubric_only", "Traits only, with no pass or fail"),
        ],
        required=False,
        label="What is judged",
    )
    call_per_trait = forms.BooleanField(required=False, label="One call for each trait")
    abstention = forms.BooleanField(
        required=False, label="Count abstentions apart from wrong answers"
    )
    sufficiency = forms.BooleanField(
        required=False, label="Fail a response that says too little to read"
    )
    require_quotes = forms.BooleanField(
        required=False, label="Require a real quote for every field"
    )
    majority = forms.BooleanField(required=False, label="Add the judges' majority verdict")
    replicates = forms.IntegerField(
        min_value=1, max_value=MAX_REPLICATES, help_text="How many times each question is asked."
    )
    tag = forms.CharField(required=False, label="Only with the tag")
    positions = forms.CharField(
        required=False,
        label="Only at positions",
        help_text="Counted from 0: 0-49 is the first fifty.",
    )
    keys = Text(label="Only these ids", help_text="One per line.")
    drafts = forms.BooleanField(required=False, label="Include drafts")
    application_responses = forms.ChoiceField(
        choices=[("call", "Ask the application again"), ("reuse", "Score its earlier answers")],
        widget=forms.RadioSelect,
        required=False,
        label="The application's answers",
        help_text="The application may have changed since the earlier run.",
    )
    carried = forms.CharField(required=False, widget=forms.HiddenInput)
    preset_name = forms.CharField(required=False, label="Name of the preset")

    def __init__(self, data: QueryDict, benchmark: Benchmark) -> None:
        super().__init__(data)
        self.benchmark = benchmark
        self.connections = {str(c.id): c for c in offered(benchmark.workspace)}
        self._carried = Carried.read(self.value_of("carried"))
        self.recorded = {name: ModelChoice(name) for name in recorded_models(benchmark)}
        self.reused_models: list[RunModel] = []
        with suppress(ValueError):
            reused = UUID(self.value_of("reuse"))
            self.reused_models = list(RunModel.objects.filter(run__benchmark=benchmark, run=reused))
        # Updating a run of manual traces needs those again.
        self.recorded |= {m.name: ModelChoice.of(m) for m in self.reused_models if m.traces_id}
        self.replayable = {str(m.pk): m for m in self.reused_models if _is_unavailable(m)}
        self.fields["replayed"] = forms.MultipleChoiceField(
            choices=[(id_, f"{m.label} ({m.role})") for id_, m in self.replayable.items()],
            widget=forms.CheckboxSelectMultiple,
            required=False,
            label="Stored calls only",
            help_text="These models cannot be called from here. What they replied in the earlier "
            "run is used again, and a request that has changed is left unscored.",
        )
        presets = RunPreset.objects.filter(workspace=benchmark.workspace)
        self.presets = list(presets.values_list("name", flat=True))
        self.fields["preset"] = forms.CharField(
            widget=forms.Select(
                choices=[("", "None"), *zip(self.presets, self.presets, strict=True)]
            ),
            required=False,
        )
        self.fields["recorded"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in self.recorded],
            widget=forms.CheckboxSelectMultiple,
            required=False,
            label="Recorded responses",
        )
        self.fields["release"] = release_choice(benchmark, "Questions from")
        self.fields["reuse"] = forms.ModelChoiceField(
            visible_runs().filter(benchmark=benchmark), required=False
        )
        self.models = {
            role: {
                row: ModelRow(data, f"{role}-{row}", self.connections)
                for row in Rows(data, role).ids
                if self.connections
            }
            for role in ROLES
        }
        self.examples = {
            row: ExampleForm(data, prefix=f"example-{row}") for row in Rows(data, "example").ids
        }

    def may_reuse_application(self) -> bool:
        """Return whether an answering row names an application that the reused run called."""
        rows = self.models["answering"].values()
        chosen = {(row.value_of("connection"), row.value_of("name")) for row in rows}
        return any(
            model.has_own_prompts and (str(model.connection_id), model.name) in chosen
            for model in self.reused_models
        )

    def clean_application_responses(self) -> str:
        choice: str = self.cleaned_data["application_responses"]
        if self.may_reuse_application() and not choice:
            raise forms.ValidationError("Choose whether to ask the application again.")
        return choice

    def carried_sentence(self) -> str:
        return self._carried.sentence()

    def parts(self) -> list[Form]:
        rows = [row for rows in self.models.values() for row in rows.values()]
        return [self, *rows, *self.examples.values()]

    def launch(self) -> Launch | None:
        """None if an input is wrong."""
        if not all([part.is_valid() for part in self.parts()]):  # noqa: C419 - each must find its errors
            return None
        cleaned = self.cleaned_data
        chosen = {
            role: [
                self._add_reused_price(row.choice())
                for row in rows.values()
                if row.cleaned_data["name"]
            ]
            for role, rows in self.models.items()
        }
        for model in (self.replayable[id_] for id_ in cleaned["replayed"]):
            chosen[model.role].append(replace(ModelChoice.of(model), is_replay=True))
        examples = tuple(Example(**form.cleaned_data) for form in self.examples.values())
        launch = Launch(
            self.benchmark,
            [*(self.recorded[name] for name in cleaned["recorded"]), *chosen["answering"]],
            chosen["judge"],
            next(iter(chosen["embedding"]), None),
            AnswerSettings(
                system_prompt=cleaned["system_prompt"],
                own_examples=cleaned["own_examples"],
                examples=examples,
                confidence=cleaned["confidence"],
            ),
            Selection(
                keys=tuple(lines(cleaned["keys"])),
                positions=cleaned["positions"],
                tag=cleaned["tag"],
                drafts=cleaned["drafts"],
                skip_judged=True,
            ),
            cleaned["replicates"],
            cleaned["reuse"],
            cleaned["name"],
            **self.limits(),
            judging=self._judging(len(chosen["judge"])),
            release=cleaned["release"],
            reuses_application_responses=cleaned["application_responses"] != "call",
        )
        return self._carried.given_to(launch)

    def _add_reused_price(self, choice: ModelChoice) -> ModelChoice:
        """A carried cap needs the price that the earlier run was given on the command line."""
        if choice.connection and choice.name not in choice.connection.prices:
            for model in self.reused_models:
                if (model.connection, model.name) == (choice.connection, choice.name):
                    return replace(choice, price=model.price)
        return choice

    def _judging(self, judges: int) -> JudgeSettings:
        given = {n: v for n in JudgeSettings.model_fields if (v := self.cleaned_data.get(n))}
        return JudgeSettings(**given | {"majority": judges > 1 and "majority" in given})

    def has_judge_settings(self) -> bool:
        usual = ("", JudgeSettings().mode)
        return any(self.value_of(name) not in usual for name in JudgeSettings.model_fields)


def _is_unavailable(model: RunModel) -> bool:
    """Return whether `model` has a connection that members cannot call."""
    return bool(model.connection and not model.connection.offered)


def data_for(benchmark: Benchmark, like: Run | None, reuse: bool) -> QueryDict:
    """Starts from an earlier run's choices, if there is one."""
    launch = (
        Launch.like(like, benchmark)
        if like
        else Launch(benchmark, [*map(ModelChoice, recorded_models(benchmark))])
    )
    if not reuse:
        launch.answering = [choice for choice in launch.answering if not choice.traces]
    data = data_of(launch)
    if like and reuse:
        selection = Selection.model_validate(like.selection)
        fill(data, selection.model_dump() | {"keys": "\n".join(selection.keys), "reuse": like.id})
        # Reusing an application's or a function's answers is for the user to choose.
        replayed = [
            m.pk for m in like.run_models.all() if _is_unavailable(m) and not m.has_own_prompts
        ]
        fill(data, {"release": like.release_id, "replayed": replayed})
    return data


def data_of(launch: Launch) -> QueryDict:
    """All but which questions it takes."""
    data = QueryDict(mutable=True)
    recorded = [choice.name for choice in launch.answering if not choice.connection]
    fill(
        data,
        launch.settings.model_dump(include=set(LaunchForm.base_fields))
        | launch.judging.model_dump(include=set(LaunchForm.base_fields))
        | {
            "replicates": launch.replicates,
            **LimitsForm.values_of(launch),
            "recorded": recorded,
            "carried": Carried.written(launch),
        },
    )
    for example in launch.settings.examples:
        Rows(data, "example").add(example.model_dump())
    embedding = [launch.embedding] if launch.embedding else []
    for role, choices in zip(ROLES, (launch.answering, launch.judges, embedding), strict=True):
        for choice in choices:
            if choice.connection and choice.connection.offered:
                Rows(data, role).add(
                    {"name": choice.name, "connection": choice.connection.id, "alias": choice.alias}
                    | choice.settings.stored()
                )
        if role != "embedding" and not data.getlist(role):
            Rows(data, role).add({})
    return data


def apply(data: QueryDict, action: str) -> None:
    if action == "drop-carried":
        data["carried"] = ""
    verb, _, row = action.partition(":")
    verb, _, rows = verb.partition("-")
    if rows in (*ROLES, "example"):
        Rows(data, rows).add({}) if verb == "add" else Rows(data, rows).remove(row)
