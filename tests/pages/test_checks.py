from concurrent.futures import ThreadPoolExecutor

import pytest
from django.urls import reverse

from studio.actions import errands
from studio.actions.questions import delete_question
from studio.models import Errand, Finding
from studio.scoring.question import Pin
from tests.builders import change, sums, table, wait_until
from tests.editing import models
from tests.provider import Fails, judgement
from verification.actions.purge import purge_benchmark
from verification.bench import checkup
from verification.models import BenchCall, Checkup
from verification.views import checks


@pytest.fixture
def page(client, owner, connection, provider):
    """Opens a benchmark's Checks page or posts to it, and waits for any errand."""
    provider.judge = lambda asked: judgement(answer=(asked.response, int(asked.response)))

    def visit(benchmark, **posted):
        url = reverse("checks", args=[benchmark.id])
        client.post(url, models(connection, judge="judge") | posted)
        for errand in Errand.objects.filter(status="queued"):
            errands.work_on(errand.id)
        return client.get(url)

    return visit


def found(shown):
    return [(finding.question.key, finding.kind) for finding, _ in shown.context["findings"]]


def test_all_pins_are_tested_within_the_window_and_paid_for_once(
    workspace, page, provider, connection, monkeypatch, client
):
    monkeypatch.setattr(checkup, "BATCH", 12)
    connection.max_concurrency, provider.latency = 4, 0.05
    connection.save()
    benchmark = sums(workspace, 30)
    change(benchmark, "q3", expected={"answer": "40"})
    change(
        benchmark, "q20", pins=(Pin(text="021", must_pass=False), Pin(text="5", must_pass=False))
    )
    assert "It needs 32 calls." in page(benchmark).text
    assert not provider.requests
    shown = page(benchmark, calls=32)
    assert found(shown) == [("q3", "rejects_right"), ("q20", "accepts_wrong")]
    assert "The reference answer fails: answer read “4”." in shown.text
    assert (len(provider.requests), provider.peak) == (32, 4)
    assert "Rejects a right answer" in client.get(benchmark.get_absolute_url()).text
    change(benchmark, "q3", expected={"answer": "4"})
    assert "Rejects a right answer" not in client.get(benchmark.get_absolute_url()).text
    assert found(page(benchmark, calls=0)) == [("q20", "accepts_wrong")]
    assert len(provider.requests) == 32
    errands.work_on(purge_benchmark(benchmark, None).id)
    assert not any(model.objects.exists() for model in (BenchCall, Checkup, Finding))


def test_nothing_is_paid_past_the_count_that_was_shown(workspace, page, provider, connection):
    benchmark = sums(workspace, 2)
    page(benchmark)
    change(benchmark, pins=(Pin(text="01"),))
    assert "counted again" in page(benchmark, calls=2).text
    page(benchmark, calls=3, **models(connection, judge="dearer"))
    assert not provider.requests


def test_a_fault_marks_no_template_and_only_it_is_asked_again(workspace, page, provider):
    benchmark, sound = sums(workspace, 3), provider.judge
    provider.judge = lambda asked: Fails(400) if asked.response == "2" else sound(asked)
    page(benchmark)
    assert found(page(benchmark, calls=3)) == [("q1", "unscored")]
    provider.judge, provider.requests = sound, []
    assert found(page(benchmark, calls=1)) == []
    assert len(provider.requests) == 1


@pytest.mark.parametrize(("status", "said"), [(401, "key was refused"), (400, "20 calls in a row")])
def test_a_judge_that_never_works_stops_the_test(workspace, page, provider, status, said):
    benchmark, provider.judge = sums(workspace, 200), Fails(status)
    page(benchmark)
    page(benchmark, calls=200)
    assert said in Errand.objects.get(status="failed").message
    assert len(provider.requests) < 100


def test_a_test_shows_its_progress_and_can_be_stopped(
    workspace, page, client, connection, provider
):
    connection.max_concurrency, provider.latency = 2, 0.05
    connection.save()
    benchmark = sums(workspace, 900)
    url = page(benchmark).request["PATH_INFO"]
    for _ in range(2):
        client.post(url, {"calls": 900})
    errand = Errand.objects.get(status="queued")
    with ThreadPoolExecutor() as pool:
        pool.submit(errands.run_errand, str(errand.id))
        wait_until(lambda: Errand.objects.get(id=errand.id).done)
        assert " of 900." in client.get(url).text
        client.post(url, {"stop": "yes"})
    assert "It was stopped." in client.get(url).text
    assert f"It needs {900 - len(provider.requests)} calls." in page(benchmark).text


def test_a_large_benchmark_is_checked_by_an_errand_and_shown_from_what_it_stored(
    workspace, page, client, monkeypatch
):
    monkeypatch.setattr(checks, "CHECKED_AT_ONCE", 2)
    benchmark = table(workspace, "id,question,answer\na,Sum?,1\nb,sum?,1\nc,Is it 417?,417\n")
    url = reverse("checks", args=[benchmark.id])
    assert "Not checked yet" in client.get(url).text
    assert found(page(benchmark)) == [("c", "in_question"), ("b", "duplicate")]
    assert found(client.get(url, {"kind": "duplicate"})) == [("b", "duplicate")]
    change(benchmark, "c", text="Which is it?")
    assert client.get(url).text.count("Changed since") == 1
    delete_question(benchmark.questions.get(key="b"))
    assert found(page(benchmark)) == []
