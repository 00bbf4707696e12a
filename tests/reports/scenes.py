"""Runs whose outcomes are spelt out."""

import csv
import io

from tests.builders import start, table
from verification.actions.launch import Launch, ModelChoice

# Right, two ways of being wrong, and no response.
SAID = {"+": "1", "-": "2", "x": "3", "?": ""}


def benchmark_of(workspace, models, first=0, **columns):
    """`models` gives each a string with a sign of SAID for each question."""
    count = len(next(iter(models.values())))
    cells = {"question": [f"Question {first + n}?" for n in range(count)], "answer": ["1"] * count}
    cells |= columns | {name: [SAID[sign] for sign in signs] for name, signs in models.items()}
    text = io.StringIO()
    csv.writer(text).writerows([cells, *zip(*cells.values(), strict=True)])
    return table(workspace, text.getvalue(), responses=tuple(models), read_pattern=r"\d+")


def run_of(benchmark, models, **more):
    return start(Launch(benchmark, [ModelChoice(name) for name in models], **more))


def recorded(workspace, models, **more):
    return run_of(benchmark_of(workspace, models, **more), models)


def live(workspace, provider, connection, models, replicates=1, **more):
    """As `recorded`, with a word for each question that has a sign for each replicate."""
    left = {name: [list(word) for word in signs.split()] for name, signs in models.items()}
    count = len(next(iter(left.values())))
    provider.answer = lambda asked: SAID[left[asked.model][int(asked.text[9:-1])].pop()]
    answering = [ModelChoice(name, connection, price=(n, n)) for n, name in enumerate(models, 1)]
    benchmark = benchmark_of(workspace, {"unused": "+" * count}, **more)
    return start(Launch(benchmark, answering, replicates=replicates))
