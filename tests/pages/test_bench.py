import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.urls import reverse

from studio.actions.questions import find_duplicate
from studio.models import Question, Workspace
from tests import builders
from tests.builders import field, one_question, results, sums, table, verify, wait_until
from tests.editing import Editing, models
from tests.provider import Fails, Says, judgement
from verification.actions.launch import ModelChoice, create_run
from verification.judging.requests import ModelSettings
from verification.models import BenchCall, Run, Throttle
from verification.views import bench as bench_views


@pytest.fixture
def edit(client, owner, connection):
    def opening(benchmark, key="q0"):
        chosen = models(connection, judge="judge", answering="answerer")
        return Editing(client, benchmark.questions.get(key=key), chosen)

    return opening


@pytest.fixture
def editing(workspace, edit):
    return edit(one_question(workspace, [field()], {"answer": "2"}))


def test_a_judge_is_called_only_when_asked_and_edits_rescore_for_nothing(editing, provider):
    assert "1 call to judge" in editing.type("Final answer: 3.").bench().text
    assert not provider.requests
    assert editing.verdict("read") == ("failed", 0)
    assert editing.type(expected="3").verdict() == ("passed", 1)
    editing.type(expected="2", check="NumericTolerance").press("redraw")
    assert editing.type(set_tolerance="1").verdict("read") == ("passed", 1)
    assert len(provider.requests) == 1
    assert editing.type(description="The sum.").verdict() == ("unscored", "unread")
    assert Question.objects.get().revision.content.expected == {"answer": "2"}
    assert Throttle.objects.get().state["drains"] == {}


def test_the_bench_sends_what_a_run_sends(workspace, edit, connection, provider):
    own = {"answer": {"description": "The total.", "settings": {"tolerance": "5"}}}
    near = field(check={"kind": "NumericTolerance", "tolerance": "0"})
    benchmark = one_question(workspace, [near], {"answer": "4"}, overrides=own)
    editing = edit(benchmark)
    editing.bench("ask")
    assert editing.verdict("read") == ("passed", 1)
    [result] = results(verify(benchmark, connection))
    bodies = [asked.body for asked in provider.requests]
    assert (bodies[:2], result.outcome) == (bodies[2:], "passed")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Seems fine", "invalid_judge_reply"),
        (Fails(500), "provider_error"),
        (Says("{", "cut_off"), "truncated_judge_reply"),
    ],
)
def test_a_fault_is_unscored_until_the_person_asks_again(editing, provider, reply, reason):
    sound, provider.judge = provider.judge, reply
    assert editing.type("Final answer: 2.").verdict("read") == ("unscored", reason)
    provider.judge = sound
    assert editing.verdict() == ("unscored", reason)
    assert editing.verdict("read") == ("passed", 1)


def test_a_slow_judge_times_out(editing, provider, monkeypatch):
    monkeypatch.setattr(bench_views, "CALL_SECONDS", 0.2)
    provider.latency = 30
    assert editing.type("Final answer: 2.").verdict("read") == ("unscored", "timeout")


def test_a_refused_key_and_an_empty_answer_are_named_and_keep_the_response(editing, provider):
    provider.judge, provider.answer = Fails(401), ""
    assert "The key was refused" in editing.type("Mine").bench("read").text
    assert "Empty response" in editing.bench("ask").text
    assert editing.data["bench-response"] == "Mine"


def test_only_the_workspaces_offered_connections_are_called(workspace, editing, provider):
    foreign = builders.connect(Workspace.objects.create(slug="other"), provider)
    withdrawn = builders.connect(workspace, provider, offered=False)
    for connection in (foreign, withdrawn):
        page = editing.type("Final answer: 2.").bench("read", **models(connection, judge="judge"))
        assert "Select a valid choice" in page.text
    assert not provider.requests


def test_a_past_response_comes_with_its_judge_and_judgement(workspace, edit, connection, provider):
    benchmark = one_question(workspace, [field()], {"answer": "2"})
    replies = iter(["Final answer: 2.", "Final answer: 7."])
    provider.answer = lambda asked: next(replies)
    judge = ModelChoice("strict", connection, ModelSettings(temperature=0))
    run = verify(benchmark, connection, replicates=2, judges=[judge])
    builders.change(benchmark, tags=("later",))
    editing, provider.requests = edit(benchmark), []
    offers = editing.bench("open").context["offers"]
    assert sorted(editing.verdict("take", **{"bench-offer": offer.id}) for offer in offers) == [
        ("failed", 0),
        ("passed", 1),
    ]
    assert not provider.requests
    run.delete()
    assert not BenchCall.objects.exists()


def test_recorded_and_asked_responses_stay_on_offer_as_text(workspace, edit, provider):
    benchmark = table(workspace, "id,question,answer\nq0,What is 1 + 1?,2\n")
    editing = edit(benchmark)
    editing.question.recorded.create(benchmark=benchmark, model="old", text="<b>Two</b>")
    editing.bench("ask")
    offers = editing.bench("ask").context["offers"]
    assert [offer.model for offer in offers] == ["answerer", "answerer", "old"]
    page = editing.bench("take", **{"bench-offer": offers[-1].id})
    assert "&lt;b&gt;Two" in page.text
    assert "<b>" not in page.text


def test_an_unsaved_question_can_be_tried_without_any_connection(workspace, client, owner):
    benchmark = one_question(workspace, [field(reader="pattern", pattern=r"\d+")], {"answer": "2"})
    draft = Editing(client, benchmark.questions.get()).type("It is 2").data | {"action": "open"}
    page = client.post(reverse("new-bench", args=[benchmark.id]), draft)
    assert '<mark class="passed" title="answer " data-fields="1">2</mark>' in page.text


def test_similarity_is_measured_after_the_judge_reads(workspace, edit, connection, provider):
    provider.judge = judgement(answer=("silent", "silent"))
    editing = edit(
        one_question(workspace, [field(type="text", check="SemanticMatch")], {"answer": "listen"})
    )
    editing.data |= models(connection, embedding="embedder")
    assert editing.type("silent").bench().context["bench"].calls_needed == 2
    assert editing.verdict("read") == ("passed", 1)
    assert (len(provider.requests), len(provider.other_requests)) == (1, 1)


def test_a_bench_call_does_not_wait_for_a_run_or_pass_the_ceiling(
    workspace, editing, connection, provider
):
    connection.max_concurrency, provider.latency = 2, 0.1
    connection.save()
    run = create_run(builders.launch(sums(workspace, 2000), connection), in_foreground=True)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: (builders.finish(run), connections.close_all()))
        try:
            wait_until(lambda: provider.judgements or len(provider.answers) > 4)
            started = time.monotonic()
            assert editing.type("Final answer: 2.").verdict("read") == ("passed", 1)
            assert time.monotonic() - started < 20  # The run takes 200 s.
        finally:
            Run.objects.update(status="cancelled")
    assert provider.peak == 2


def test_pins_are_saved_with_the_question_and_the_reference_can_be_unpinned(workspace, edit):
    editing = edit(one_question(workspace, [field()], {"answer": "2"}, reference="Two"))
    assert "Put a response on the bench first." in editing.press("pin:pass").text
    editing.type(" 007\r\n").press("pin:pass")
    editing.press("pin:fail")
    reference, other = editing.save().revision.content.pinned()
    assert (reference.text, reference.must_pass) == ("Two", True)
    assert (other.text, other.must_pass) == (" 007\n", False)
    editing.press(f"unpin:{reference.id}")
    assert editing.save().revision.content.pinned() == (other,)
    editing.press("pin-reference")
    assert editing.save().revision.content.pinned() == (reference, other)


def test_accepting_a_value_on_a_shared_template_touches_only_this_question(workspace, edit):
    benchmark = sums(workspace, 2)
    editing, template = edit(benchmark).type("Final answer: 9."), benchmark.templates.get()
    [(_, fix)] = editing.bench("read").context["bench"].current.rows_with_fixes()
    editing.press(**json.loads(fix))
    assert editing.verdict() == ("passed", 1)
    saved = editing.save()
    assert (saved.status, saved.template, saved.template.version) == ("ready", template, 1)
    assert saved.revision.content.expected == {"answer": ["1", "9"]}
    assert editing.save().version == saved.version
    assert edit(benchmark, "q1").type("Final answer: 9.").verdict("read") == ("failed", 0)
    editing.press("share:answer")
    content = editing.save().revision.content
    assert (content.expected, content.overrides) == ({"answer": "1"}, {})


def test_a_response_that_must_fail_is_offered_no_fix(editing):
    assert "Accept this value too" in editing.type("Final answer: 9.").bench("read").text
    editing.press("pin:fail")
    assert "Accept this value too" not in editing.bench().text


def test_a_card_keeps_and_shows_its_own_description_and_settings(workspace, edit, client):
    benchmark = sums(workspace, 2)
    first = edit(benchmark).type(check="NumericTolerance")
    first.press("redraw")
    shared = first.type(set_tolerance="1").save().template.revision.content
    saved = first.type(own="on", description="The total.", set_tolerance="3").save()
    assert saved.template.revision.content == shared
    assert saved.revision.stored["overrides"] == {
        "answer": {"description": "The total.", "settings": {"tolerance": "3"}}
    }
    page = client.get(saved.get_absolute_url()).text
    assert all(words in page for words in ("The total.", "within 3 of 1", "Shared description"))
    assert "cannot differ between questions" in first.type(kind="integer").press("save").text


def test_lint_shows_while_typing(workspace, edit):
    editing = edit(sums(workspace, 2))
    assert "<strong>Duplicate" not in editing.press("preview").text
    page = editing.type(description="Such as 1.").press("preview", text=" what is 1 + 1?").text
    assert "The question “q1” asks the same." in page
    assert "The description holds “1”." in page
    assert "<strong>Duplicate" not in editing.press("preview", options="2\n3").text


@pytest.mark.parametrize("text", ["?", "Ab", "Abc", " Où est Öland? ", "Two\nlines\n", "x" * 999])
def test_a_duplicate_is_found_whatever_its_length(workspace, text):
    benchmark = one_question(workspace, [], {}, text)
    content = benchmark.questions.get().revision.content
    assert find_duplicate(benchmark, content, None) == "q0"
