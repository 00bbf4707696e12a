"""One model of a run, under Karenina's names."""

import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)

from studio.text import storable
from verification.configs import files, lacking
from verification.configs.functions import Function
from verification.judging.requests import Effort, ModelSettings

Text = Annotated[str, AfterValidator(storable)]
Interface = Literal["langchain", "openai_endpoint", "openrouter", "claude_tool", "manual"]

_AGENTS = ("claude_agent_sdk", "langchain_deep_agents")
# What says where a model is.
_PLACE = (
    *("model_provider", "interface", "connection", "endpoint_base_url", "endpoint_api_key"),
    *("anthropic_base_url", "anthropic_api_key"),
)
_MAKERS = {"anthropic": re.compile("claude-"), "openai": re.compile(r"gpt-|o\d")}


class Config(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        defer_build=True,
        hide_input_in_errors=True,
        protected_namespaces=(),
        allow_inf_nan=False,
    )


class Tolerant(Config):
    """Takes Karenina's settings for features that we lack, as long as they are off."""

    # About settings that have no effect here.
    notes: list[str] = Field([], exclude=True, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _sorted_out(cls, given: Any) -> Any:
        return lacking.sorted_out(given, cls.model_fields)

    def changed(self, **changes: Any) -> Self:
        own = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_validate(own | changes)


class ModelConfig(Tolerant):
    """A setting that is None is not sent."""

    id: Text | None = Field(None, max_length=200)
    model_name: Text | None = Field(None, max_length=200)
    model_provider: str | None = None
    interface: Interface = "langchain"
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1, le=10**7)
    effort: Effort | None = None
    system_prompt: Text | None = None
    # The name or id of one that is saved in the workspace.
    connection: str | None = None
    endpoint_base_url: str | None = None
    endpoint_api_key: SecretStr | None = Field(None, exclude=True)
    anthropic_base_url: str | None = None
    anthropic_api_key: SecretStr | None = Field(None, exclude=True)
    # By the MD5 of each question's text. A Path is read.
    manual_traces: dict[str, str] | None = Field(None, exclude=True, repr=False)
    # The function itself: a name is never imported.
    function: Function | None = Field(None, exclude=True)

    @field_validator("interface", mode="before")
    @classmethod
    def _is_no_agent(cls, interface: object) -> object:
        if interface in _AGENTS:
            raise ValueError(f"{interface} is not supported. Wrap the agent as a function model.")
        return interface

    @field_validator("endpoint_api_key", "anthropic_api_key")
    @classmethod
    def _is_a_key(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not re.fullmatch("[!-~]*", text):
            raise ValueError("A key has no spaces or unusual characters.")
        # Karenina saves asterisks in place of one.
        return SecretStr(text) if text.strip("*") else None

    @field_validator("manual_traces", mode="before")
    @classmethod
    def _are_traces(cls, given: object) -> object:
        if isinstance(given, Path):
            return files.read_traces(given)
        return files.checked_traces(given) if isinstance(given, dict) else given

    @field_validator("function")
    @classmethod
    def _is_async(cls, function: Function | None) -> Function | None:
        if function and not any(
            map(
                inspect.iscoroutinefunction,
                (inspect.unwrap(function), function, type(function).__call__),
            )
        ):
            raise ValueError("A function model must be async.")
        try:
            if function:
                inspect.signature(function).bind("question")
        except TypeError:
            raise ValueError("A function model takes one argument: the question.") from None
        return function

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.is_manual or self.function or (self.model_name or "").strip()):
            raise ValueError("model_name is missing.")
        if self.function and (unused := self.settings.stored()):
            raise ValueError(
                f"A function is given only the question, so it takes no {min(unused)}."
            )
        return self

    @property
    def is_manual(self) -> bool:
        return self.interface == "manual" or self.manual_traces is not None

    @property
    def settings(self) -> ModelSettings:
        given = {name: getattr(self, name) for name in ModelSettings.model_fields}
        return ModelSettings(**given | {"system_prompt": self.system_prompt or None})


def overridden(
    models: Sequence[ModelConfig], names: Sequence[str], **given: Any
) -> list[ModelConfig]:
    """With `names`, those models in place of these, each set up as the first of these is."""
    changes = {name: value for name, value in given.items() if value is not None}
    if changes.keys() & {"model_provider", "connection"}:
        changes = dict.fromkeys(_PLACE) | changes
    elif "interface" in changes:
        changes = {"connection": None} | changes
    if changes.get("manual_traces") or changes.get("interface") == "manual":
        kept = {name: changes.get(name) for name in ("id", "manual_traces")}
        manual = [model.model_name for model in models if model.is_manual][:1] or [None]
        return [ModelConfig(model_name=n, interface="manual", **kept) for n in names or manual]
    if not names:
        return [model.changed(**changes) for model in models]
    base = next((m for m in models if not (m.is_manual or m.function)), None)
    if base is None:
        return [ModelConfig(model_name=name, **changes) for name in names]
    return [base.changed(**_renamed(base, name) | changes) for name in names]


def _renamed(model: ModelConfig, name: str) -> dict[str, Any]:
    maker = next((maker for maker, pattern in _MAKERS.items() if pattern.match(name)), None)
    moves = maker and model.model_provider in _MAKERS and model.interface == "langchain"
    return {"model_name": name, "id": None} | ({"model_provider": maker} if moves else {})
