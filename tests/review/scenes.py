"""Runs of recorded responses, read by pattern, so that no test here waits for a model."""

import io

from studio.actions.merging import merge
from studio.formats.rows import TableOptions
from tests.builders import start, table
from verification.actions.launch import Launch, ModelChoice
from verification.reports.trust import Trust
from verification.review import recording, turns

PATTERN = r"Answer: (\d+)"


def recorded_csv(count, wrong=(), unread=(), labelled=()):
    """Question n expects 100 + n. An `unread` response is right, in a form that is not read."""
    lines = ["id,question,answer,response:kestrel,label:kestrel"]
    for n in range(count):
        said = f"It is {100 + n}" if n in unread else f"Answer: {7 if n in wrong else 100 + n}"
        label = ("no" if n in wrong else "yes") if n in labelled else ""
        lines.append(f"q{n},What is 100 + {n}?,{100 + n},{said},{label}")
    return "\n".join(lines) + "\n"


def recorded_run(workspace, count, wrong=(), unread=(), labelled=(), **options):
    text = recorded_csv(count, wrong, unread, labelled)
    return run_again(table(workspace, text, read_pattern=PATTERN, **options))


def run_again(benchmark, reuses=None):
    return start(Launch(benchmark, [ModelChoice("kestrel")], reuses=reuses))


def import_into(benchmark, text, **options):
    return merge(benchmark, io.BytesIO(text.encode()), "more.csv", TableOptions(**options))


def trial(run, key="q0"):
    return run.trials.get(question__key=key)


def truth(turn):
    return turn.trial.question.reference in turn.trial.response.text


def work(queue, person, count=10**6, says=truth):
    """Answers that many, or skips where `says` gives None. Gives the turns."""
    taken = []
    while len(taken) < count and (turn := turns.next_turn(queue, person)):
        taken.append(turn)
        if (verdict := says(turn)) is None:
            turns.skip(turn, person)
        else:
            recording.answer(turn, person, verdict)
    return taken


def trust_in(run):
    [model] = Trust(run).models
    return model
