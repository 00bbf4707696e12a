"""The models that the manual, help texts and pages name are in the SDKs' current lists."""

import re
from pathlib import Path
from typing import get_args

from anthropic.resources.messages.messages import DEPRECATED_MODELS
from anthropic.types import Model
from openai.types.shared import chat_model

ROOT = Path(__file__).parents[2]
PATTERNS = (
    "README.md",
    "docs/*.md",
    "templates/**/*.html",
    "studio/**/*.py",
    "verification/**/*.py",
)
MODEL_NAME = re.compile(r"\b(?:gpt-\d|claude-[a-z]+-\d|claude-\d)[\w.-]*\w")


def list_current_models():
    # The OpenAI SDK lists its deprecated models only in a docstring after the alias.
    deprecations = Path(chat_model.__file__).read_text().partition("Deprecated values:")[2]
    deprecated = {*re.findall(r'"([\w.-]+)"', deprecations), *DEPRECATED_MODELS}
    assert "gpt-4o" in deprecated
    return {*get_args(chat_model.ChatModel), *get_args(get_args(Model)[0])} - deprecated


def test_named_models_are_current():
    mentions = {
        (str(path.relative_to(ROOT)), name)
        for pattern in PATTERNS
        for path in ROOT.glob(pattern)
        for line in path.read_text(encoding="utf-8").splitlines()
        if not (path.suffix == ".py" and line.lstrip().startswith("#"))
        for name in MODEL_NAME.findall(line)
    }
    current_models = list_current_models()
    assert mentions
    assert {(path, name) for path, name in mentions if name not in current_models} == set()
