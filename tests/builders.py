"""Short ways to set a scene, through the same actions that users reach."""

import io
import time

from studio.actions.benchmarks import create_benchmark
from studio.actions.questions import Edit, add_question, edit_question
from studio.actions.tables import import_table
from studio.formats.rows import TableOptions
from studio.models import Membership, Question, Role, User
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from tests.provider import KEY
from verification.actions.control import resume_run
from verification.actions.launch import Launch, ModelChoice, create_run
from verification.engine.drain import Hooks
from verification.engine.foreground import run_to_the_end
from verification.models import Connection, Result


def member(workspace, role=Role.OWNER, name="ada", **more):
    user = User.objects.create(email=f"{name}@example.com", name=name.title(), **more)
    Membership.objects.create(workspace=workspace, user=user, role=role)
    return user


def connect(workspace, provider, api="openai", **more):
    url = provider.url if api == "openai" else provider.root
    values = {"name": api, "preset": f"{api}_compatible", "base_url": url, "allows_private": True}
    connection = Connection(workspace=workspace, **values | more)
    connection.set_key(KEY)
    connection.save()
    return connection


def sums_csv(count):
    return "id,question,answer\n" + "".join(
        f"q{n},What is {n} + 1?,{n + 1}\n" for n in range(count)
    )


def table(workspace, text, filename="table.csv", **options):
    return import_table(
        workspace, io.BytesIO(text.encode()), filename, TableOptions(**options)
    ).benchmark


def sums(workspace, count=1):
    return table(workspace, sums_csv(count), "sums.csv")


def field(name="answer", type="number", check="NumericExact", **more):
    check = {"kind": check} if isinstance(check, str) else check
    return {
        "id": name,
        "name": name,
        "type": type,
        "description": f"The {name}.",
        "check": check,
    } | more


def one_question(workspace, fields, expected, text="What is 1 + 1?", **content):
    benchmark = create_benchmark(workspace, "One question")
    template = TemplateContent.model_validate({"fields": fields}) if fields else None
    add_question(
        benchmark,
        Edit(QuestionContent(text=text, expected=expected, **content), template),
        None,
        "q0",
    )
    return benchmark


def change(benchmark, key="q0", field=None, **content):
    """Edits a question's content, and the first field of its template."""
    question = Question.objects.get(benchmark=benchmark, key=key)
    template = question.template.revision.content.stored()
    template["fields"][0] |= field or {}
    changed = question.revision.content.model_copy(update=content)
    return edit_question(
        question, Edit(changed, TemplateContent.model_validate(template), question.state), None
    )


def launch(benchmark, connection, **more):
    models = {
        "answering": [ModelChoice("answerer", connection)],
        "judges": [ModelChoice("judge", connection)],
    }
    return Launch(benchmark, **models | more)


def finish(run):
    run_to_the_end(run.id, Hooks())
    run.refresh_from_db()
    return run


def start(chosen):
    return finish(create_run(chosen, in_foreground=True))


def verify(benchmark, connection, **more):
    return start(launch(benchmark, connection, **more))


def resume(run):
    resume_run(run, in_foreground=True)
    return finish(run)


def results(run):
    return list(Result.objects.filter(trial__run=run).order_by("trial", "pairing"))


def outcomes(run):
    return [(result.outcome, result.reason) for result in results(run)]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
