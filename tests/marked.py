"""A benchmark and a run with something planted in every text that a person or a model supplies."""

import json
from dataclasses import replace

from studio.actions.benchmarks import create_benchmark
from studio.actions.questions import Edit, add_question
from studio.actions.releases import create_release
from studio.actions.rubrics import save_rubric
from studio.scoring.checks.judged import AgreesWithReference, Faithful
from studio.scoring.question import QuestionContent
from studio.scoring.starters import judged_field
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Rubric
from tests.builders import field, finish, launch
from tests.provider import Fails
from verification.actions.launch import ModelChoice, create_run
from verification.judging.answering import AnswerSettings
from verification.review import recording


def _traits(mark, whose):
    def named(kind, **more):
        described = {"name": mark(f"{whose}_{kind}"), "description": mark("trait_description")}
        return {"kind": kind} | described | more

    classes = [{"name": mark(f"{whose}_class{n}"), "meaning": mark("meaning")} for n in "AB"]
    return [
        named("yes_no"),
        named("classes", classes=classes),
        named("checklist", wanted=[mark("point")]),
        named("structured", parts=[{"name": mark("part"), "type": "text"}]),
    ]


def _question(mark, number):
    return QuestionContent(
        text=f"{mark('question')} {number}",
        earlier_messages=[{"role": "user", "content": mark("earlier")}],
        options=[mark("option"), "Neither"],
        reference=mark("reference"),
        alternatives=[mark("alternative")],
        passages=[mark("passage")],
        examples=[{"question": mark("example"), "answer": mark("example")}],
        tags=[f"{mark('tag')}{number}"],
        metadata={mark("column"): f"{mark('metadata')}{number}"},
        expected={"FIELDNAME": mark("expected")},
        traits=_traits(mark, "own"),
        pins=[{"text": mark("pin")}],
    )


def _judge(mark):
    def fill(schema, name=""):
        """Any reply that fits the schema."""
        schema = schema.get("anyOf", [schema])[0]
        kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
        if kind == "object":
            return {key: fill(part, key) for key, part in schema["properties"].items()}
        if kind == "array":
            return [fill(schema["items"])]
        words = {"quote": "expected", "value": "expected", "passage": "passage", "claim": "claim"}
        return schema.get("enum", [kind == "boolean" or mark(words.get(name, "reason"))])[0]

    return lambda asked: json.dumps(fill(asked.schema))


def plant(workspace, provider, connection, by, mark, **launch_options):
    """`mark` gives the text for each kind of place. Gives the release, and a run of it."""
    benchmark = create_benchmark(workspace, mark("benchmark"), mark("description"), by)
    save_rubric(benchmark, Rubric(traits=_traits(mark, "shared")), by)
    fields = [
        field("FIELDNAME", "text", "ExactMatch", description=mark("field"), hint=mark("hint"))
    ]
    for name, check in {"AGREES": AgreesWithReference(), "TRACED": Faithful()}.items():
        fields.append(judged_field(check).model_copy(update={"id": name, "name": name}))
    template = TemplateContent(fields=fields)
    for number in range(3):
        add_question(benchmark, Edit(_question(mark, number), template), by, mark(f"id{number}"))
    benchmark.templates.update(name=mark("template"))
    release = create_release(benchmark, mark("release"), mark("notes"), by)
    refusal = Fails(400, {"error": {"message": mark("error")}})
    said = f"{mark('response')} {mark('expected')}"
    provider.answer = lambda asked: refusal if f"{mark('question')} 2" in asked.text else said
    provider.judge = _judge(mark)
    chosen = launch(
        benchmark,
        connection,
        answering=[ModelChoice(f"{mark('model')}{n}", connection) for n in "AB"],
        judges=[ModelChoice(mark("judge"), connection)],
        settings=AnswerSettings(system_prompt=mark("system"), own_examples=True),
        name=mark("run"),
        release=release,
    )
    run = finish(create_run(replace(chosen, **launch_options), by, in_foreground=True))
    corrected = {"FIELDNAME": mark("correction")}
    recording.review(run.trials.order_by("id").first(), by, False, "", mark("review"), corrected)
    return release, run
