"""A run, a release and a copy keep what they started with, and reuse is never stale."""

import io
import sys
import types

import pytest
from django.urls import reverse

from studio.actions import restoring
from studio.actions.copying import copy_benchmark
from studio.actions.merging import merge
from studio.actions.questions import Edit, add_question
from studio.actions.releases import create_release, hash_of
from studio.errors import InputError
from studio.formats.rows import TableOptions
from studio.models import Event, RecordedResponse
from studio.scoring.question import QuestionContent
from tests.builders import (
    change,
    connect,
    finish,
    launch,
    outcomes,
    resume,
    start,
    sums,
    table,
    verify,
)
from verification.actions.connections import remove_connection
from verification.actions.control import cancel_run, pause_run, resume_run
from verification.actions.launch import Launch, ModelChoice, create_run
from verification.configs.source_hash import compute_source_hash
from verification.models import Run

PASSED, FAILED, MISSING = ("passed", ""), ("failed", ""), ("unscored", "no_recorded_response")
CSV = "id,question,answer,response:m\nq0,One?,1,A: 1\nq1,Two?,2,A: 2\nq2,Three?,3,\n"
REPLACEMENTS = "id,response:m,response:new\nq0,A: 7,A: 1\nq2,A: 3,A: 3\n"


@pytest.fixture
def recorded(workspace):
    return table(workspace, CSV, read_pattern=r"A: (\d+)")


def import_text(benchmark, text):
    merge(benchmark, io.BytesIO(text.encode()), "more.csv", TableOptions())


def score_recorded(benchmark, model="m", **settings):
    return outcomes(start(Launch(benchmark, [ModelChoice(model)], **settings)))


def get_texts(benchmark):
    responses = RecordedResponse.objects.filter(benchmark=benchmark, model="m")
    return dict(responses.values_list("question__key", "text"))


def test_a_run_keeps_the_recorded_responses_that_it_started_with(recorded):
    run = create_run(Launch(recorded, [ModelChoice("m")]), in_foreground=True)
    import_text(recorded, REPLACEMENTS)
    import_text(recorded, "id,response:m\nq0,A: 8\n")
    assert outcomes(finish(run)) == [PASSED, PASSED, MISSING]
    assert score_recorded(recorded) == [FAILED, PASSED, PASSED]


def test_a_release_and_its_copy_keep_their_recorded_responses(workspace, recorded):
    release = create_release(recorded, "v1")
    import_text(recorded, REPLACEMENTS)
    assert score_recorded(recorded, release=release) == [PASSED, PASSED, MISSING]
    assert score_recorded(recorded, "new", release=release) == [PASSED, MISSING, PASSED]
    copy = copy_benchmark(release, workspace, "Copy")
    assert get_texts(copy) == {"q0": "A: 1", "q1": "A: 2"}


def test_a_restore_brings_back_replaced_responses_and_can_be_undone(recorded):
    release = create_release(recorded, "v1")
    import_text(recorded, REPLACEMENTS)
    assert "1 recorded response changed" in restoring.restore_release(release)
    assert get_texts(recorded)["q0"] == "A: 1"
    restoring.restore_release(recorded.releases.get(name="Before restoring v1"))
    assert get_texts(recorded)["q0"] == "A: 7"


def test_a_restore_reports_its_true_counts(workspace):
    benchmark = sums(workspace, 2)
    release = create_release(benchmark, "v1")
    add_question(benchmark, Edit(QuestionContent(text="More?"), None), None, "q9")
    change(benchmark, reference="null", text="true")
    second_release = create_release(benchmark, "v2")
    expected = "Restored “v1”: 0 questions added, 1 changed, 1 removed."
    assert restoring.restore_release(release) == f"{expected} What was there is kept as “v2”."
    assert Event.objects.latest("id").text == expected
    restoring.restore_release(second_release)
    assert benchmark.live_questions().values_list("text", "reference")[0] == ("true", "null")
    assert hash_of(benchmark) == second_release.digest


def test_an_interrupted_restore_changes_nothing(workspace, monkeypatch):
    benchmark = sums(workspace, 3)
    release = create_release(benchmark, "v1")
    change(benchmark, reference="9", field={"weight": 2})
    add_question(benchmark, Edit(QuestionContent(text="More?"), None), None, "q9")
    hash_before = hash_of(benchmark)
    monkeypatch.setattr(restoring, "save_rubric", lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        restoring.restore_release(release)
    assert hash_of(benchmark) == hash_before


def test_a_restore_overwrites_no_edit_that_its_backup_release_lacks(workspace):
    benchmark = sums(workspace, 2)
    release = create_release(benchmark, "v1")
    change(benchmark, reference="9")

    def edit_after_backup(step, _):
        if step == 2:
            change(benchmark, "q1", reference="late")

    with pytest.raises(InputError, match="edited during the restore"):
        restoring.restore_release(release, on_progress=edit_after_backup)
    assert list(benchmark.live_questions().values_list("reference", flat=True)) == ["9", "late"]


def test_a_cancelled_run_cannot_be_resumed_from_a_stale_page(workspace, provider, connection):
    run = create_run(launch(sums(workspace), connection), in_foreground=True)
    pause_run(run)
    stale = Run.objects.get()
    cancel_run(run)
    with pytest.raises(InputError, match="was cancelled"):
        resume_run(stale)
    assert (finish(run).status, provider.requests) == ("cancelled", [])


def open_update_form(client, run):
    url = reverse("launch", args=[run.benchmark_id])
    page = client.get(url, {"reuse": run.number})
    return url, dict(page.context["form"].data.lists())


def submit_update(client, url, data):
    assert client.post(url, data).status_code == 302
    Run.objects.update(in_foreground=True)
    return finish(Run.objects.latest("number"))


def test_an_update_keeps_the_limits_the_price_and_the_release(workspace, connection, owner, client):
    benchmark = sums(workspace)
    release = create_release(benchmark, "v1")
    first = launch(benchmark, connection, max_cost=5, time_limit=600, release=release)
    for name in ("answerer", "judge"):
        first.set_price(name, [1, 2])
    run = submit_update(client, *open_update_form(client, start(first)))
    assert (run.number, run.max_cost, run.time_limit, run.release) == (2, 5, 600, release)


def test_stored_calls_are_scored_again_after_their_connection_is_removed(
    workspace, provider, connection, owner, client
):
    benchmark = sums(workspace, 3)
    first = verify(benchmark, connection)
    remove_connection(connection)
    change(benchmark, "q1", expected={"answer": "9"})
    change(benchmark, "q2", text="What is 5 + 5?")
    provider.requests.clear()
    updated = submit_update(client, *open_update_form(client, first))
    assert outcomes(updated) == outcomes(start(Launch.like(updated, benchmark)))
    assert outcomes(updated) == [PASSED, FAILED, MISSING]
    change(benchmark, field={"description": "Another description."})
    unread = start(Launch.like(first, benchmark))
    assert (outcomes(resume(unread))[0], provider.requests) == (("unscored", "no_judge"), [])


@pytest.fixture
def application(workspace, provider):
    layout = {"question_path": "question", "answer_path": "answer"}
    return connect(
        workspace, provider, preset="application", base_url=f"{provider.root}/ask/", layout=layout
    )


def test_a_changed_application_is_called_again(recorded, provider, application):
    def run_application(**settings):
        return start(Launch(recorded, [ModelChoice("app", application)], **settings))

    provider.application = lambda _: {"answer": "A: 1", "other": "A: 2"}
    first = run_application()
    run_application(reuses=first)
    assert len(provider.posted) == 3
    application.layout |= {"answer_path": "other"}
    application.save()
    assert outcomes(run_application(reuses=first)) == [FAILED, PASSED, FAILED]
    application.base_url += "?version=2"
    application.save()
    run_application(reuses=Run.objects.latest("number"))
    assert len(provider.posted) == 9


@pytest.mark.parametrize(("choice", "call_count"), [("reuse", 3), ("call", 6)])
def test_the_page_asks_before_it_reuses_an_application(
    recorded, provider, application, owner, client, choice, call_count
):
    provider.application = lambda _: {"answer": "A: 1"}
    url, data = open_update_form(client, start(Launch(recorded, [ModelChoice("app", application)])))
    assert "Choose whether to ask the application again." in client.post(url, data).text
    submit_update(client, url, data | {"application_responses": choice})
    assert len(provider.posted) == call_count


SOURCE = """
PROMPT = "Be brief."
calls, count = [], 0
def helper(text): return text.upper()
async def answer(question, suffix="!"):
    global count
    count += 1
    calls.append(question)
    return helper(PROMPT + question + suffix)
"""


def define_function(source):
    module = types.ModuleType("notebook")
    exec(source, vars(module))  # noqa: S102
    return module.answer


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        *[("brief", "long", False), ("upper", "lower", False), ('"!"', '"?"', False)],
        *[("PROMPT + q", "q", False), ("[], 0", '["a"], 5', True), ("\ndef", "\n\n\ndef", True)],
    ],
)
def test_a_function_hash_follows_its_code_and_constants_and_not_its_state(old, new, is_same):
    hashes = {compute_source_hash(define_function(s)) for s in (SOURCE, SOURCE.replace(old, new))}
    assert (len(hashes) == 1) == is_same


def test_the_source_hash_covers_a_settings_dict_and_ignores_a_call_log_and_a_cache():
    function = define_function(
        "SETTINGS, CALLS, CACHE = {'prompts': ['Be brief.']}, [], {}\n"
        "def answer(question):\n"
        "    CALLS.append(question)\n"
        "    CACHE[question] = question\n"
        "    return SETTINGS['prompts'][0]\n"
    )
    original_hash = compute_source_hash(function)
    function("2 + 3?")
    assert compute_source_hash(function) == original_hash
    function.__globals__["SETTINGS"]["prompts"][0] = "Explain."
    assert compute_source_hash(function) != original_hash
