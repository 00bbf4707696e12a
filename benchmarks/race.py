"""Races the studio against promptfoo on each scenario. Linux, as root.

python -m benchmarks.race [SCENARIO ...]
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import TOOLS, report

SCENARIOS = ["small", "faults", "limited", "throughput"]


def race(scenario):
    studio = Path(sys.executable).with_name("studio")
    # The limited scenario is measured against its ideal rate instead.
    tools = ["studio"] if scenario == "limited" else ["studio", "promptfoo"]
    command = [sys.executable, TOOLS / "race.py", scenario, "--studio", studio, "--tools", *tools]
    for line in subprocess.check_output(command, text=True).splitlines():
        report(scenario, **json.loads(line))


if __name__ == "__main__":
    for scenario in sys.argv[1:] or SCENARIOS:
        race(scenario)
