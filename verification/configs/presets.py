"""A run's settings, under Karenina's names. A preset file holds one of these."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from studio.errors import reported
from verification.configs import files
from verification.configs.models import Config, ModelConfig, Text, Tolerant, overridden
from verification.judging.answering import AnswerSettings
from verification.judging.examples import Pool
from verification.judging.settings import JudgeSettings, Mode

_SHORT_NAMES = {
    "abstention": "abstention_enabled",
    "sufficiency": "sufficiency_enabled",
    "embedding_check": "embedding_check_enabled",
    "embedding_threshold": "embedding_check_threshold",
    "async_execution": "async_enabled",
    "async_workers": "async_max_workers",
}


class FewShotExample(Config):
    question: Text
    answer: Text


class QuestionFewShotConfig(Tolerant):
    mode: Literal["inherit", "all", "k-shot", "custom", "none"] = "inherit"
    k: int | None = Field(None, ge=0, le=10**6)
    selected_examples: list[int | str] = []
    excluded_examples: list[int | str] = []


class FewShotConfig(Tolerant):
    source: Literal["disabled", "question_pool", "global", "both"] = "both"
    pool_mode: Literal["all", "k-shot", "custom", "none"] = "all"
    pool_k: int = Field(3, ge=0, le=10**6)
    question_configs: dict[Text, QuestionFewShotConfig] = {}
    global_examples: list[FewShotExample] = []
    # As earlier turns of the conversation, not in the question's own message.
    as_turns: bool = False

    def answer_settings(self) -> dict[str, Any]:
        shared = self.global_examples if self.source in ("global", "both") else []
        settings: dict[str, Any] = {"examples": [example.model_dump() for example in shared]}
        if self.source in ("question_pool", "both"):
            pools = {key: self._pool(own) for key, own in self.question_configs.items()}
            usual = self._pool(QuestionFewShotConfig())
            settings |= {"own_examples": True, "pool": usual, "pools": pools}
        return settings | {"inline_examples": self.source != "disabled" and not self.as_turns}

    def _pool(self, own: QuestionFewShotConfig) -> Pool:
        return Pool(
            mode=self.pool_mode if own.mode == "inherit" else own.mode,
            k=self.pool_k if own.k is None else own.k,
            selected=tuple(own.selected_examples),
            excluded=tuple(own.excluded_examples),
        )

    @classmethod
    def of(cls, settings: AnswerSettings) -> Self | None:
        if not (settings.own_examples or settings.examples):
            return None
        own = {
            key: QuestionFewShotConfig(
                mode=p.mode, k=p.k, selected_examples=p.selected, excluded_examples=p.excluded
            )
            for key, p in settings.pools.items()
        }
        return cls(
            source="both" if settings.own_examples else "global",
            pool_mode=settings.pool.mode,
            pool_k=settings.pool.k,
            question_configs=own,
            global_examples=[example.model_dump() for example in settings.examples],
            as_turns=not settings.inline_examples,
        )


class PromptConfig(Tolerant):
    """More instructions, for each kind of call."""

    generation: Text = ""
    parsing: Text = ""
    abstention_detection: Text = ""
    sufficiency_detection: Text = ""
    deep_judgment: Text = ""
    rubric_evaluation: Text = ""
    # In place of the prompt of each field that compares with the reference.
    reference: Text = ""


class DBConfig(Config):
    """Taken so that older code runs. Results are always stored, and never there."""

    storage_url: str


class VerificationConfig(Tolerant):
    answering_models: list[ModelConfig] = []
    parsing_models: list[ModelConfig] = []
    # For fields that compare meaning.
    embedding_model: ModelConfig | None = None
    replicate_count: int = Field(1, ge=1)
    evaluation_mode: Mode = "template_and_rubric"
    rubric_trait_names: list[Text] = []
    rubric_evaluation_strategy: Literal["batch", "sequential"] = "batch"
    abstention_enabled: bool = False
    sufficiency_enabled: bool = False
    deep_judgment_mode: Literal["disabled", "reasoning_only", "full"] = "disabled"
    few_shot_config: FewShotConfig | None = None
    prompt_config: PromptConfig | None = None
    async_enabled: bool = True
    # With neither of these, concurrency adapts.
    async_max_workers: int | None = Field(None, ge=1, le=1024)
    max_concurrent_requests: int | None = Field(None, ge=1, le=1024)
    # None asks for one only in a run with a function model.
    confidence: bool | None = None
    majority: bool = False
    max_cost: float | None = Field(None, ge=0)
    time_limit: float | None = Field(None, gt=0)
    db_config: Any = Field(None, exclude=True, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _with_older_names(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = dict(given)
        if given.pop("rubric_enabled", None) is False:
            given.setdefault("evaluation_mode", "template_only")
        if given.pop("deep_judgment_enabled", None):
            given.setdefault("deep_judgment_mode", "full")
        return given

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        judges = [*self.parsing_models, *filter(None, [self.embedding_model])]
        if any(model.is_manual or model.function for model in judges):
            raise ValueError("Only an answering model can be manual, or a function.")
        self.judge_settings()
        return self

    @classmethod
    def from_preset(cls, path: str | Path, **changes: Any) -> Self:
        """`changes` take the place of its settings before those are checked."""
        content = files.read_object(Path(path))
        is_bare = "config" not in content and content.keys() & cls.model_fields.keys()
        with reported(path):
            given = content if is_bare else _Preset.model_validate(content).config
            return cls.model_validate(given | changes)

    @classmethod
    def from_overrides(cls, base: Self | None = None, **overrides: Any) -> Self:
        """`base`, or the defaults, with what is given.

        Beside the settings themselves, it takes `answering_` or `parsing_` with `model`, `id`,
        `provider`, `interface` or `connection`; `temperature`; `manual_traces`; `abstention`,
        `sufficiency`, `async_execution` and `async_workers`.
        """
        given = {_SHORT_NAMES.get(k, k): v for k, v in overrides.items() if v is not None}
        base, temperature = base or cls(), given.pop("temperature", None)
        for role in ("answering", "parsing"):
            name, traces = given.pop(f"{role}_model", None), given.pop("manual_traces", None)
            given[f"{role}_models"] = overridden(
                [*map(ModelConfig.model_validate, given.get(f"{role}_models", ()))]
                or getattr(base, f"{role}_models"),
                [] if name is None else [name],
                model_provider=given.pop(f"{role}_provider", None),
                temperature=temperature,
                manual_traces=Path(traces) if isinstance(traces, str) else traces,
                **{n: given.pop(f"{role}_{n}", None) for n in ("id", "interface", "connection")},
            )
        if isinstance(given.get("embedding_model"), str):
            given["embedding_model"] = ModelConfig(model_name=given["embedding_model"])
        return base.changed(**given)

    def answer_settings(self) -> AnswerSettings:
        has_function = any(model.function for model in self.answering_models)
        return AnswerSettings(
            system_prompt=self.prompt_config.generation if self.prompt_config else "",
            confidence=has_function if self.confidence is None else self.confidence,
            **(self.few_shot_config.answer_settings() if self.few_shot_config else {}),
        )

    def judge_settings(self) -> JudgeSettings:
        told = self.prompt_config or PromptConfig()
        reading = [
            told.parsing,
            told.abstention_detection * self.abstention_enabled,
            told.sufficiency_detection * self.sufficiency_enabled,
            told.deep_judgment * (self.deep_judgment_mode != "disabled"),
        ]
        return JudgeSettings(
            mode=self.evaluation_mode,
            trait_names=()
            if self.evaluation_mode == "template_only"
            else (*self.rubric_trait_names,),
            call_per_trait=self.rubric_evaluation_strategy == "sequential",
            abstention=self.abstention_enabled,
            sufficiency=self.sufficiency_enabled,
            require_quotes=self.deep_judgment_mode == "full",
            majority=self.majority,
            reading_instructions="\n\n".join(filter(None, reading)),
            rating_instructions=told.rubric_evaluation,
            reference_prompt=told.reference,
        )

    def all_notes(self) -> list[str]:
        """About settings that have no effect here, or not the one that their name suggests."""
        parts = [self, *self.answering_models, *self.parsing_models]
        notes = [note for part in parts for note in part.notes]
        if self.deep_judgment_mode == "reasoning_only":
            notes.append("deep_judgment_mode reasoning_only has no effect. Judges always quote.")
        if self.db_config:
            notes.append("db_config has no effect. Results are always stored in the studio.")
        return list(dict.fromkeys(notes))

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class _Preset(Config, extra="ignore"):
    """Its id, name, description and dates change no run."""

    config: dict[str, Any]
