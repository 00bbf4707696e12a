"""Scripts that use the commands and flags of release 0.1.0 keep working."""

import json
from pathlib import Path

import pytest

from studio.cli import main

RELEASED_FLAGS = json.loads(Path(__file__).with_name("commands.json").read_text())


@pytest.mark.parametrize("command_name", RELEASED_FLAGS)
def test_released_flags_exist(command_name):
    command = main
    for word in command_name.split():
        command = command.commands[word]
    flags = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    assert set(RELEASED_FLAGS[command_name].split()) <= flags
