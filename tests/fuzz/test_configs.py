"""Presets, manual traces and YAML. No run is started, so no address in them is ever called."""

import json
import re

import pytest
import yaml
from django.db import transaction

from studio.actions.accounts import default_workspace
from studio.text import md5
from tests.builders import sums
from tests.configs.test_presets import IDLE, IDLE_MODEL
from tests.fuzz import mutations
from tests.fuzz.test_templates import assert_storable
from tests.manual import examples
from verification.actions.configs import launch_of
from verification.actions.launch import create_run
from verification.actions.presets import config_in, save_preset
from verification.configs.files import read_traces
from verification.configs.pipeline import read_pipeline
from verification.configs.presets import VerificationConfig

MODEL = {"id": "a", "model_name": "m", "temperature": 0.5, "max_tokens": 9, "system_prompt": "Hi"}
OWN = {"mode": "custom", "k": 1, "selected_examples": [0, "x"], "excluded_examples": [1]}
SHOTS = {"pool_k": 2, "question_configs": {"q0": OWN}}
SHOTS["global_examples"] = [{"question": "1 + 1?", "answer": "2"}]
SETTINGS = {"replicate_count": 2, "rubric_trait_names": [], "async_max_workers": 2, "notes": []}
SETTINGS |= {"prompt_config": {"parsing": "Read.", "reference": "{response} {reference}"}}
SETTINGS |= {"time_limit": 5, "few_shot_config": SHOTS, "deep_judgment_enabled": True}


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "file").write_bytes(content)
        return tmp_path / "file"

    return write


@pytest.mark.django_db
def test_presets(fuzz, file, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    benchmark = sums(default_workspace())
    judge = {"model_name": "j", "endpoint_base_url": provider.url, "endpoint_api_key": "k"}
    models = {"answering_models": [MODEL | IDLE_MODEL], "parsing_models": [judge]}

    def make(rng):
        preset = {"name": "P", "config": models | rng.choice([IDLE, SETTINGS, SETTINGS])}
        return mutations.as_json(mutations.tree(rng, preset)).encode()

    @transaction.atomic
    def check(content):
        config = VerificationConfig.from_preset(file(content))
        assert_storable(config.stored())
        saved = config_in(save_preset(benchmark.workspace, "P", config))
        assert saved.judge_settings() == config.judge_settings()
        create_run(launch_of(config, benchmark)[0], in_foreground=True)
        transaction.set_rollback(True)

    fuzz(make, check, 60)


def test_manual_traces(fuzz, file):
    def make(rng):
        content = mutations.as_json(mutations.tree(rng, {md5("a"): "One.", md5("b"): "Two."}))
        return mutations.data(rng, content.encode()) if rng.random() < 0.3 else content.encode()

    def check(content):
        assert_storable(traces := read_traces(file(content)))
        assert list(traces.values()) == list(json.loads(content).values())

    fuzz(make, check, 100)


def test_yaml(fuzz, file):
    samples = examples("yaml.md", "yaml")
    marks = [
        "&a ",
        "*a",
        "<<: ",
        "!!binary ",
        "!x ",
        "? ",
        "- ",
        "|\n",
        "---\n",
        '"\\0"',
        "%YAML 9",
    ]
    marks += ['"\\UFFFFFFFF"', "{a: " * 2000, "&a {a: *a}"]

    def make(rng):
        text = rng.choice(samples)
        if rng.random() < 0.5:
            return mutations.encoded(yaml.safe_dump(mutations.tree(rng, yaml.safe_load(text))))
        place = rng.choice([found.end() for found in re.finditer("^ *|: ", text, re.M)])
        changed = [mutations.text(rng, text), text[:place] + rng.choice(marks) + text[place:]]
        return mutations.encoded(rng.choice(changed))

    fuzz(make, lambda content: assert_storable(read_pipeline(file(content)).model_dump()), 100)
