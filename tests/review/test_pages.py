import json
import re

import pytest
from django.db import connection as database
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from studio.models import Label, Role
from tests.builders import change, field, member, one_question, results, table, verify
from tests.engine.test_judging import panel
from tests.provider import grade, judgement
from tests.review.scenes import recorded_csv, recorded_run, run_again, work
from verification.models import Review, Turn
from verification.reports.trust import Trust
from verification.review import recording
from verification.review.queues import start_queue

HTMX = {"HTTP_HX_REQUEST": "true"}
UNSUPPORTED = {"claim": "It is red.", "passage": "", "verdict": "unsupported"}
MARKUP = '<img src=x onerror="alert(1)">'


def press(client, page, action, **data):
    url = re.search(r'<form class="card stack side" hx-post="([^"]+)"', page)[1]
    return client.post(url, {"action": action, **data}, **HTMX).text


def test_an_audit_is_blind_until_the_reviewer_has_answered(
    workspace, provider, connection, client, owner, bo
):
    """The page is the same whatever the judge found, and whatever the first reviewer said."""
    benchmark = one_question(workspace, [field()], {"answer": "2"})
    pages = []
    for value in (2, 31337):
        provider.judge = judgement(answer=("Final answer", value))
        run = verify(benchmark, connection)
        queue = start_queue(run, "audit", 1, owner, twice=1)
        work(queue, bo, says=lambda turn, value=value: value == 2)
        page = client.get(queue.get_absolute_url()).text
        assert client.get(queue.turns.last().get_absolute_url()).url == queue.get_absolute_url()
        pages.append(re.sub(r'/runs/[^"]+|Run \d|value="\w{64}"', "", page))
    assert pages[0] == pages[1]
    assert "Final answer: 2." in page
    assert "Passes with" in page
    assert not any(secret in page for secret in ("answerer", "31337", "<mark", "/results/"))
    revealed = press(client, page, "pass")
    assert all(shown in revealed for shown in ("answerer", "31337", "<mark", "the judge differ"))


@pytest.mark.parametrize(
    ("check", "reply", "shown", "value"),
    [
        ("reference", grade(False), "It does not agree", "yes"),
        ("faithful", json.dumps({"claims": [UNSUPPORTED]}), "unsupported of 1 claim", "0"),
    ],
)
def test_a_judges_own_verdicts_are_hidden_then_shown_and_can_be_corrected(
    workspace, provider, connection, client, owner, check, reply, shown, value
):
    text = "question,answer,facts\nWhat colour is it?,Crimson,It is crimson.\n"
    provider.answer, provider.judge = "It is red.", reply
    run = verify(table(workspace, text, check=check, source="facts"), connection)
    page = client.get(start_queue(run, "audit", 1, owner).get_absolute_url()).text
    assert ("It is crimson." in page, shown in page) == (True, False)
    page = press(client, page, "pass")
    assert shown in page
    press(client, page, "next", **{"value-answer": value})
    assert Trust(run).judges[0].misread == [("answer", 1)]


def test_answering_explaining_skipping_and_undoing(workspace, client, owner):
    run = recorded_run(workspace, 2, unread=[0, 1])
    started = {"kind": "triage", "triage-size": 5}
    page = client.post(reverse("review", args=[run.id]), started, follow=True).text
    assert all(shown in page for shown in ("Near miss", "kestrel", "100 + 0"))
    page = press(client, page, "pass")
    refused = press(client, page, "misread", note="Keep me.", **{"value-answer": "lots"})
    assert ("lots" in refused, "Keep me." in refused, Review.objects.count()) == (True, True, 1)
    page = press(client, page, "misread", **{"value-answer": "100"})
    assert all(shown in page for shown in ("100 + 1", "The judge misread", "1 of 2 reviews done"))
    assert Review.objects.last().corrections == {"answer": "100"}
    assert "You skipped 1 response" in press(client, page, "skip")

    page = client.post(Turn.objects.first().get_absolute_url(), {"action": "undo"}, **HTMX).text
    assert all(shown in page for shown in ("100 + 0", "0 of 2 reviews done", "Is the response"))
    assert "You skipped 1 response" in press(client, page, "fail")
    assert [row.passed for row in Review.objects.order_by("id")] == [True, True, None, False]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ({"kind": "audit", "audit-size": 0}, "greater than or equal to 1"),
        ({"kind": "audit", "audit-size": 5, "audit-model": 10**9}, "valid choice"),
        ({"kind": "triage", "triage-size": 5}, "looks suspicious"),
    ],
)
def test_a_queue_that_cannot_start_says_why(workspace, client, owner, data, complaint):
    run = recorded_run(workspace, 1)
    assert complaint in client.post(reverse("review", args=[run.id]), data).text
    assert not run.queues.exists()


def test_a_results_page_lists_reviews_as_text_and_takes_one(workspace, client, owner):
    run = recorded_run(workspace, 1, labelled=[0])
    [result] = results(run)
    url = reverse("reviews", args=[run.id, result.id])
    assert url in client.get(result.get_absolute_url()).text
    card = client.post(url, {"action": "fail", "cause": "too_loose", "note": MARKUP}, **HTMX).text
    assert all(s in card for s in ("Imported label", "too loose.", "People disagree", "&lt;img"))
    assert MARKUP not in card
    assert "1 in dispute" in client.get(reverse("review", args=[run.id])).text
    settled = client.post(url, {"action": "fail", "adjudicate": "on"}, **HTMX).text
    assert ("Adjudication" in settled, "People disagree" in settled) == (True, False)

    change(run.benchmark, reference="7")
    client.force_login(member(workspace, Role.VIEWER, "vi"))
    card = client.get(url, **HTMX).text
    assert (card.count("Out of date"), "<form" in card) == (3, False)


def test_the_way_to_the_bench_keeps_what_was_typed(workspace, client, owner):
    run = recorded_run(workspace, 1, unread=[0])
    work(start_queue(run, "audit", 1, owner), owner)
    url = reverse("response-to-bench", args=[run.id, results(run)[0].id])
    editor = client.post(url, {"note": "No prefix."}).url
    assert "It is 100</textarea>" in client.post(f"{editor}bench/", {"action": "open"}).text
    assert (Review.objects.last().note, Review.objects.last().blind) == ("No prefix.", True)


def test_the_page_asks_for_a_fresh_audit_after_a_fix(workspace, client, owner):
    first = recorded_run(workspace, 30, unread=range(10))
    work(start_queue(first, "audit", 12, owner), owner)

    def page(run):
        return client.get(reverse("review", args=[run.id])).text

    assert ("12 at random" in page(first), "fresh audit" in page(first)) == (True, False)
    change(first.benchmark, field={"pattern": r"(\d+)"})
    assert "does not certify the edited ones" in page(first)
    fixed = page(run_again(first.benchmark, first))
    assert ("needs a fresh audit" in fixed, "12 at random" in fixed) == (True, False)


@pytest.mark.parametrize("size", [12, 40])
def test_query_counts_do_not_grow_with_the_run_or_its_reviews(workspace, client, owner, size):
    run = recorded_run(workspace, 50, wrong=range(50))

    def count(request, *arguments, **options):
        with CaptureQueriesContext(database) as queries:
            assert request(*arguments, **options).status_code < 400
        return len(queries)

    overview = reverse("review", args=[run.id])
    start = count(client.post, overview, {"kind": "audit", "audit-size": size})
    work(queue := run.queues.get(), owner, size - 2, lambda turn: True)
    page = client.get(queue.get_absolute_url()).text
    url = re.search(r'side" hx-post="([^"]+)"', page)[1]
    step = count(client.post, url, {"action": "fail"}, **HTMX)
    assert (start, step, count(client.get, overview)) == (26, 43, 22)


def test_the_import_page_can_declare_labels_random(workspace, client, owner):
    cells = recorded_csv(2, labelled=[0]).replace(",", "\t")
    page = client.post(reverse("import-benchmark", args=["default"]), {"cells": cells}, follow=True)
    assert "are a random sample" in page.text
    client.post(page.request["PATH_INFO"], {"action": "import", "random_labels": "on"})
    assert list(Label.objects.values_list("passed", "random", "created_by")) == [
        (True, True, owner.pk)
    ]


def test_the_overview_asks_for_corrected_rates_only_if_people_have_said_something(
    workspace, client, owner
):
    assert 'id="corrected' not in client.get(recorded_run(workspace, 2).get_absolute_url()).text
    run = recorded_run(workspace, 10, wrong=[0], unread=[1, 2], labelled=range(10))
    page, place = client.get(run.get_absolute_url()).text, f'id="corrected-{run.pairings.get().pk}"'
    url = re.search(r'id="corrected" hx-get="([^"]+)"', page)[1]
    part = client.get(url, headers={"HX-Request": "true", "HX-Target": "corrected"}).text
    assert (place in page, place in part) == (True, True)
    assert "Corrected: <strong>90%</strong>" in part


def test_stopping_keeps_what_was_typed(workspace, client, owner):
    run = recorded_run(workspace, 1, unread=[0])
    page = press(
        client, client.get(start_queue(run, "audit", 1, owner).get_absolute_url()).text, "pass"
    )
    url = re.search(r'side" hx-post="([^"]+)"', page)[1]
    left = client.post(url, {"action": "stop", "note": "Keep me.", "value-answer": "100"}, **HTMX)
    assert left["HX-Redirect"] == reverse("review", args=[run.id])
    assert (Review.objects.last().note, Review.objects.last().corrections) == (
        "Keep me.",
        {"answer": "100"},
    )


def test_the_judge_that_differs_is_the_one_explained(
    workspace, provider, connection, client, owner
):
    run = panel(workspace, provider, connection, *"yny")
    page = client.get(start_queue(run, "triage", 1, owner).get_absolute_url()).text
    assert "As n1 read it" in page
    assert "As y0 read it" in press(client, page, "fail")


def test_a_person_has_one_verdict_and_withdraws_it_whole(workspace, owner):
    run = recorded_run(workspace, 1, unread=[0])
    work(start_queue(run, "triage", 1, owner), owner, says=lambda _: True)
    assert work(start_queue(run, "audit", 1, owner), owner) == []
    recording.review(trial := run.trials.get(), owner, False)
    people = recording.reviews_of(trial)
    assert [said.passed for said in people.current] == [False]
    assert not recording.may_adjudicate(trial, people, owner)
    recording.withdraw(trial, owner)
    assert recording.reviews_of(trial).current == []
