import json

import pytest
from django.db import connection as database
from django.test.utils import CaptureQueriesContext

from tests.builders import field, one_question, results, sums, verify
from tests.provider import add, judgement
from verification.actions.launch import ModelChoice
from verification.models import Run

MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def run(workspace, owner, provider, connection):
    replies = {"0 + 1": "Final answer: 9.", "1 + 1": ""}
    provider.answer = lambda asked: replies.get(asked.text[8:-1], add(asked))
    return verify(sums(workspace, 5), connection)


def test_c18_every_page_shows_the_unscored_count_beside_the_rate(run, client):
    for url in ("/w/default/", f"{run.benchmark.get_absolute_url()}runs/", run.get_absolute_url()):
        page = client.get(url).text
        assert all(figure in page for figure in ("75%", "30.1%", "95.4%", "1 unscored"))
        assert "incomplete" in page.lower()


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("outcome=passed", ["q2", "q3", "q4"]),
        ("reason=empty_response", ["q1"]),
        ("missed=answer", ["q0"]),
        ("missed=answe", []),
        ("q=is+3", ["q3"]),
        ("q=%25", []),
        ("q=%00&pairing=99999999999999999999999&page=x", []),
    ],
)
def test_the_list_and_its_export_share_their_filters(run, client, query, keys):
    listed = client.get(f"{run.get_absolute_url()}?{query}").context["listed"]
    exported = client.get(f"{run.get_absolute_url()}results.jsonl?{query}").getvalue().splitlines()
    assert [result.trial.question.key for result in listed] == keys
    assert [json.loads(line)["question_id"] for line in exported] == keys


def test_a_result_shows_the_exact_prompts_and_why_it_is_unscored(run, client, provider):
    failed, unscored = results(run)[:2]
    [judged] = [asked for asked in provider.judgements if "0 + 1" in asked.text]
    _, shown = client.get(failed.get_absolute_url()).context["why"].exchanges()
    assert [{"role": "system", "content": shown.system}, *shown.call.messages] == judged.body[
        "messages"
    ]
    assert json.loads(shown.schema) == judged.schema
    assert "Empty response" in client.get(unscored.get_absolute_url()).text


def test_markup_from_users_and_models_stays_text(workspace, owner, client, provider, connection):
    fields = [field(type="text", check="ExactMatch", description=MARKUP)]
    benchmark = one_question(
        workspace, fields, {"answer": MARKUP}, MARKUP, reference=MARKUP, tags=(MARKUP,)
    )
    provider.answer, provider.judge = MARKUP, judgement(answer=(MARKUP[:8], MARKUP))
    run = verify(benchmark, connection, answering=[ModelChoice(MARKUP, connection)], name=MARKUP)
    shown = (workspace, benchmark, benchmark.questions.get(), run, results(run)[0])
    for page in [client.get(thing.get_absolute_url()).text for thing in shown]:
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page


def test_a_run_is_launched_with_what_the_form_holds(workspace, owner, client, connection):
    form = {
        "answering": ["a", "blank"],
        "judge": "j",
        "replicates": 2,
        "positions": "1-2",
        "minutes": "2",
        "system_prompt": "a\r\nb",
    }
    form |= {
        "answering-a-name": "m",
        "answering-a-temperature": "0",
        "judge-j-name": "j",
        "judge-j-effort": "low",
    }
    client.post(f"{sums(workspace, 4).get_absolute_url()}runs/new/", form)
    run = Run.objects.get()
    assert (run.status, run.questions, run.replicates, run.time_limit) == ("queued", 2, 2, 120)
    assert run.answer_settings.system_prompt == "a\nb"
    assert [(m.name, m.settings) for m in run.run_models.all()] == [
        ("m", {"temperature": 0}),
        ("j", {"effort": "low"}),
    ]


def test_pages_make_as_many_queries_for_many_results_as_for_one(
    workspace, owner, client, connection
):
    def queries(questions):
        run = verify(sums(workspace, questions), connection)
        counts = []
        for thing in (workspace, run.benchmark, run, results(run)[0]):
            with CaptureQueriesContext(database) as captured:
                client.get(thing.get_absolute_url())
            counts.append(len(captured))
        return counts

    assert queries(1) == queries(60)
