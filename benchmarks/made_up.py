"""Made-up tables, checkpoints and runs."""

import json
import random
from itertools import batched
from uuid import uuid4

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max, Min

from studio.actions.checkpoints import import_file
from studio.formats.rows import TableOptions
from studio.formats.spreadsheets import csv_chunks, write_xlsx
from studio.scoring.score import FieldOutcome, Verdict, unscored
from verification import models
from verification.actions.connections import grant_environment
from verification.actions.launch import Launch, ModelChoice, create_run
from verification.actions.selection import Selection
from verification.engine import leases
from verification.engine.records import Call, Job, Scored, Writes
from verification.engine.saving import save

_CHANCE = random.Random(0)
_WORDS = ["".join(_CHANCE.choices("etaoinshrdlucmfwyp", k=2 + n % 7)) for n in range(20_000)]


def prose(seed, characters):
    return " ".join(random.Random(seed).choices(_WORDS, k=characters // 6)) + "."


def question(n, tags=500):
    """Of about 250 characters. The loopback provider can answer it."""
    return {
        "id": f"q{n}",
        "question": f"{prose(n, 230)} What is {n} + 7?",
        "answer": n + 7,
        "tags": f"topic {n % (tags - 10)}, kind {n % 10}",
        "level": n % 3,
        "subject": f"s{n % 57}",
        "origin": f"page {n}",
    }


def write_table(path, count, row=question):
    header, rows = list(row(0)), map(row, range(count))
    cells = (list(row.values()) for row in rows)
    with path.open("wb") as file:
        if path.suffix == ".csv":
            file.writelines(csv_chunks(header, cells))
        elif path.suffix == ".xlsx":
            write_xlsx(file, "Questions", header, cells)
        else:
            file.writelines(json.dumps(row).encode() + b"\n" for row in rows)
    return path


def write_checkpoint(path, count, fields=1, own_templates=False):
    """Each question has source of its own, as in Karenina."""

    def element(n):
        description = f"The number of beds in ward {n if own_templates else 1}."
        declared = f"int = VerifiedField({description!r}, {n + 7}, NumericExact())"
        lines = (f"    beds_{field}: {declared}\n" for field in range(fields))
        item = {
            "text": question(n)["question"],
            "acceptedAnswer": {"text": str(n + 7)},
            "hasPart": {"name": "Beds", "text": f"class Answer(BaseAnswer):\n{''.join(lines)}"},
            "additionalProperty": [{"name": "finished", "value": True}],
        }
        return json.dumps({"@id": f"q{n}", "item": item})

    with path.open("w") as file:
        file.write('{"name": "Wards", "dataFeedElement": [')
        file.writelines("," * bool(n) + element(n) for n in range(count))
        file.write("]}")
    return path


def imported(workspace, path, **options):
    with path.open("rb") as file:
        return import_file(workspace, file, path.name, TableOptions(**options), "Main").benchmark


def launch(benchmark, answering=2, **more):
    """`answering` is a number of models, or the names of recorded ones."""
    provider = grant_environment(benchmark.workspace, "openai")
    if isinstance(answering, int):
        chosen = [ModelChoice(f"model-{n}", provider) for n in range(answering)]
    else:
        chosen = list(map(ModelChoice, answering))
    return Launch(benchmark, chosen, **{"judges": [ModelChoice("judge", provider)]} | more)


def run(benchmark, questions, answering, replicates=1):
    """With no call made: answers are drawn by chance, and stored by the engine's own code."""
    more = {"replicates": replicates, "selection": Selection(positions=f"0-{questions - 1}")}
    made = create_run(launch(benchmark, answering, **more), in_foreground=True)
    chance = random.Random(made.number)
    pairings = {p.answering_id: (p.pk, n) for n, p in enumerate(made.pairings.all())}
    trials = made.trials.order_by("id").values_list("id", "question", "answering")
    for batch in batched(list(trials), 5000):
        finished = [_answer(chance, *trial, *pairings[trial[2]]) for trial in batch]
        with transaction.atomic():
            save(Writes(responses=[job for job, _ in finished], finished=finished))
    leases.conclude(made.id)
    made.refresh_from_db()
    return made


def _answer(chance, trial, question_id, model, pairing, skill):
    passed = chance.random() < 0.25 + question_id * 37 % 100 / 150 + skill / 100
    value = str(question_id + (0 if passed else chance.randint(1, 2)))
    field = FieldOutcome("answer", 1, str(question_id), value, value, True, passed, float(passed))
    field.earned, field.lost = float(passed), float(not passed)
    verdict = Verdict("passed" if passed else "failed", float(passed), [field])
    job = Job(trial, question_id, "", None, None, model, 1, None, key=f"{trial:032}")
    text = "Adding the tens and then the units, and checking the carry once more, " * 3
    job.response = Call(job.key, f"{text}the answer is {value}.", model_id=model, attempts=1)
    job.response.cost, job.response.milliseconds = (1 + skill) / 2000, 700 + skill * 431 % 2000
    return job, [Scored(pairing, unscored("timeout") if chance.random() < 0.01 else verdict, [])]


_PARTS = {
    **dict.fromkeys([models.RunModel, models.Pairing, models.Trial, models.Group], "run"),
    **dict.fromkeys([models.Result, models.Tally, models.FieldTally], "pairing__run"),
}


@transaction.atomic
def repeat(original, times):
    """Later runs that reuse every response, copied row by row. No run may be later as yet."""
    spans = {
        model: model.objects.filter(**{path: original}).aggregate(low=Min("id"), high=Max("id"))
        for model, path in _PARTS.items()
    }
    roster = models.Roster.objects.get(run=original)
    with connection.cursor() as cursor:
        for n in range(1, times + 1):
            original.pk = roster.pk = uuid4()
            original.number += 1
            original.save(force_insert=True)
            roster.save(force_insert=True)
            steps = {model: n * (span["high"] - span["low"] + 1) for model, span in spans.items()}
            for model, span in spans.items():
                cursor.execute(_copying(model, steps), span | {"run": original.pk.hex})
        for statement in connection.ops.sequence_reset_sql(no_style(), list(_PARTS)):
            cursor.execute(statement)


def _copying(model, steps):
    values = {}
    for field in model._meta.concrete_fields:
        target, name = model if field.primary_key else field.related_model, f'"{field.column}"'
        moved = f"{name} + {steps[target]}" if target in steps else name
        values[name] = "%(run)s" if target is models.Run else moved
    table = model._meta.db_table
    return (
        f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())} "
        f"FROM {table} WHERE id BETWEEN %(low)s AND %(high)s"
    )
