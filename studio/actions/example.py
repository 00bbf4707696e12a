"""The example benchmark, which needs no key to try."""

import tomllib
from importlib import resources

from django.db import transaction

from studio.actions import activity
from studio.actions.benchmarks import create_benchmark
from studio.actions.questions import Edit, add_question
from studio.models import Benchmark, RecordedResponse, User, Workspace
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent


@transaction.atomic
def create_example(workspace: Workspace, by: User | None) -> Benchmark:
    example = tomllib.loads(resources.files("studio").joinpath("example.toml").read_text("utf-8"))
    benchmark = create_benchmark(workspace, example["name"], example["description"], by)
    for entry in example["questions"]:
        key, samples, fields = entry.pop("id"), entry.pop("samples"), entry.pop("fields")
        expected = {field["name"]: field.pop("expected") for field in fields if "expected" in field}
        template = TemplateContent.model_validate(
            {"fields": [{"id": f["name"], **f} for f in fields]}
        )
        with activity.as_one():
            question = add_question(
                benchmark, Edit(QuestionContent(**entry, expected=expected), template), by, key
            )
        RecordedResponse.objects.bulk_create(
            RecordedResponse(benchmark=benchmark, question=question, model=model, text=text)
            for model, text in zip(example["samples"], samples, strict=True)
        )
    return benchmark
