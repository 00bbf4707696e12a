import re

import pytest
from django.db import connection as database
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.builders import change, field, one_question, resume, start, sums, table, verify
from tests.provider import Fails, judgement, read_final_answer
from tests.reports.scenes import benchmark_of, live, recorded, run_of
from verification.actions.control import cancel_run, resume_run
from verification.actions.launch import Launch, ModelChoice, create_run
from verification.actions.selection import Selection
from verification.models import Run, Tally
from verification.reports.breakdown import dimensions
from verification.reports.dashboard import Dashboard
from verification.reports.standings import in_rank_order, standings_of

ODD = '<b>a & "b"</b> 50%#?'


def get(client, run, path=""):
    return client.get(run.get_absolute_url() + path)


def test_an_incomplete_rate_has_no_rank_and_silence_gains_nothing(workspace, provider, connection):
    models = {
        "broken": "+ " * 10 + "? " * 10,
        "quiet": "+ " * 17 + "- ? ?",
        "plain": "+ " * 18 + "- -",
        "alike": "- - " + "+ " * 18,
    }
    ranked = in_rank_order(standings_of(live(workspace, provider, connection, models)))
    assert [(s.pairing.label, s.rank) for s in ranked] == [
        ("plain", 1),
        ("alike", 1),
        ("quiet", 3),
        ("broken", None),
    ]
    assert (ranked[2].pass_rate, ranked[2].bounds) == (17 / 18, (0.85, 0.95))


def test_figures_stay_right_when_faults_are_retried(workspace, provider, connection):
    run = live(workspace, provider, connection, {"m": "++ +? ??"}, 2)
    [before] = standings_of(run)
    assert (before.passed, before.unscored, before.consistency) == (3, 3, 1)
    provider.answer = "2"
    [after] = standings_of(resume(run))
    assert (after.passed, after.failed, after.unscored, dict(after.reasons)) == (3, 3, 0, {})
    assert (after.pass_at, after.consistency) == ({1: 0.5, 2: 2 / 3}, 2 / 3)
    assert after.mean_cost == pytest.approx(before.mean_cost)


def test_faults_stand_until_their_retry_ends(workspace, provider, connection):
    run = live(workspace, provider, connection, {"mute": "+ ? ?", "keen": "+ + -"})

    def figures():
        found = standings_of(Run.objects.get())
        return [(s.rank, s.is_incomplete, dict(s.reasons), s.bounds, s.mean_cost) for s in found]

    before = figures()
    assert before[0][:3] == (None, True, {"empty_response": 2})
    resume_run(run)
    assert (figures(), Dashboard(run).done, run.results_at_start) == (before, 4, 4)
    provider.answer = ""
    resume(run)
    assert figures() == before
    resume_run(run)
    cancel_run(run)
    unranked = [(None, *rest) for _, *rest in before]
    assert (figures(), Dashboard(Run.objects.get()).done) == (unranked, 6)


def test_a_fault_stands_when_only_its_response_has_been_replaced(workspace, provider, connection):
    provider.answer = Fails(400)
    run = verify(sums(workspace, 2), connection)
    provider.answer, provider.judge = "Final answer: 1.", Fails(401)
    [paused] = standings_of(resume(run))
    assert (paused.run.status, paused.is_incomplete, paused.unscored) == ("paused", True, 2)
    provider.judge = read_final_answer
    [done] = standings_of(resume(run))
    assert (done.passed, done.failed, done.unscored) == (1, 1, 0)
    totals = Tally.objects.filter(outcome="unscored").values_list("responses", "milliseconds")
    assert (list(totals), sum(tally.responses for tally in done.tallies)) == ([(0, 0)], 2)


def test_pass_at_k_is_over_the_same_questions_for_each_k(workspace, provider, connection):
    [standing] = standings_of(live(workspace, provider, connection, {"m": "+?? ++? +-- ---"}, 3))
    assert standing.whole_questions == 2
    assert standing.pass_at == pytest.approx({1: 1 / 6, 2: 1 / 3, 3: 1 / 2})


def test_reused_responses_keep_their_cost_and_time(workspace, owner, client, provider, connection):
    run = live(workspace, provider, connection, {"cheap": "+ -", "dear": "+ +"})
    again = start(Launch.like(run, run.benchmark))
    cost, speed = get(client, again).context["board"].tradeoffs
    [dear], [cheap] = (series.points for series in cost.series)
    assert cheap.x == pytest.approx(1000 * run.run_models.first().cost / 2)
    assert (dear.x, cheap.y, dear.y) == (pytest.approx(2 * cheap.x), 0.5, 1)
    assert [s.points[0].x for s in speed.series[::-1]] == [
        s.mean_seconds for s in standings_of(run)
    ]


@pytest.mark.parametrize(
    ("by", "rates"),
    [
        ("tag", {"(none)": [0, 0], "a": [1, 0.5], "ab": [0.5, 0.5]}),
        (f"metadata:{ODD}", {ODD: [0.5, 0], "items": [1, 1], "(none)": [0, 0]}),
        ("template", None),
    ],
)
def test_each_cell_links_to_exactly_its_results(workspace, owner, client, by, rates):
    columns = {"tags": ["a", "a, ab", "ab", ""], ODD: [ODD, "items", ODD, ""]}
    run = recorded(workspace, {"one": "++--", "two": "-+-?"}, **columns)
    change(run.benchmark, run.benchmark.questions.first().key, tags=("later",), metadata={})
    page = client.get(f"{run.get_absolute_url()}breakdown/", {"by": by})
    rows = page.context["rows"]
    assert ODD not in page.text
    if rates:
        assert {line.name: [cell.pass_rate or 0 for cell in cells] for line, cells in rows} == rates
    for cell in (cell for _, cells in rows for cell in cells):
        listed = [r.outcome for r in get(client, run, f"?{cell.query}").context["listed"]]
        assert listed
        assert (listed.count("passed"), len(listed)) == (cell.passed, cell.scored + cell.unscored)


def test_each_key_of_an_object_in_a_cell_breaks_down_unless_it_hardly_repeats(workspace):
    cells = [{"topic": "ab"[n % 2], "urls": [f"u{min(n, 28)}"]} for n in range(30)]
    lines = [f'Why {n}?,{n},{n},"{cell}"' for n, cell in enumerate(cells)]
    text = "\n".join(["question,answer,response:m,about", *lines])
    benchmark = table(workspace, text, read_pattern=".+")
    run = start(Launch(benchmark, [ModelChoice("m")]))
    assert list(dimensions(run)) == ["metadata:about.topic", "field", "template"]


def test_c19_the_weighted_score_is_the_same_in_every_breakdown(
    workspace, owner, client, provider, connection
):
    fields = [field("big", weight=4), field("small", weight=1)]
    benchmark = one_question(
        workspace, fields, {"big": "2", "small": "3"}, tags=("t",), metadata={"k": [7]}
    )
    provider.judge = judgement(big=("2", 2), small=("2", 2))
    run = verify(benchmark, connection)
    for by in ("tag", "metadata:k", "template"):
        [(_, [cell])] = get(client, run, f"breakdown/?by={by}").context["rows"]
        assert (cell.mean_score, cell.lost) == pytest.approx((0.8, 0.2))
    rows = get(client, run, "breakdown/?by=field").context["rows"]
    assert [(line.name, cell.lost) for line, [cell] in rows] == [("small", 0.2), ("big", 0)]


def test_a_column_that_differs_in_every_question_is_no_breakdown(workspace):
    run = recorded(workspace, {"m": "+" * 20}, origin=range(20), level=[1, 2] * 10)
    assert list(dimensions(run).values()) == ["level", "Field", "Template"]


def test_question_health(workspace, owner, client):
    run = recorded(workspace, {"a": "+--++?", "b": "+-x-+?", "c": "+x?-?-"}, id=list("012345"))

    def keys(query):
        rows = get(client, run, f"questions/?{query}").context["rows"]
        return "".join(row.trial.question.key for row in rows)

    signs = {"all_pass": "04", "all_fail": "12", "agree": "13", "split": "3", "": "012345"}
    assert {sign: keys(f"sign={sign}") for sign in signs} == signs
    assert keys("order=hardest") == "123504"
    run.benchmark.questions.filter(key="3").update(deleted_at=timezone.now())
    page = get(client, run, "questions/?sign=agree")
    assert "Models say <strong>2</strong>, the reference <strong>1</strong>" in page.text
    assert [q.key for q in run.benchmark.questions.all() if q.get_absolute_url() in page.text] == [
        "1"
    ]
    cell = page.context["rows"][1].cells[0]
    assert get(client, run, cell.link).context["result"].outcome == cell.style == "passed"


def test_the_matrix_shows_what_changes_between_replicates(
    workspace, owner, client, provider, connection
):
    run = live(workspace, provider, connection, {"a": "+++ ++- ---", "b": "+++ +++ --?"}, 3)
    [row] = get(client, run, "questions/?sign=unstable").context["rows"]
    assert [cell.text for cell in row.cells] == ["2/3", "3/3"]
    listed = get(client, run, row.cells[0].link.removesuffix("#list")).context["listed"]
    assert sorted(result.outcome for result in listed) == ["failed", "passed", "passed"]


def test_the_trend_follows_each_model_over_the_runs(workspace, owner, client):
    benchmark = benchmark_of(workspace, {"a": "+-", "b": "--"}, id=["q0", "q1"])
    url = f"{benchmark.get_absolute_url()}runs/"
    run_of(benchmark, "ab")
    assert client.get(url).context["trend"] is None
    change(benchmark, "q1", expected={"answer": "2"})
    run_of(benchmark, "a")
    series = client.get(url).context["trend"].series
    assert {s.name: [(p.x, p.y) for p in s.points] for s in series} == {
        "a": [(0, 0.5), (1, 1)],
        "b": [(0, 0)],
    }


def test_query_counts_do_not_grow_with_models_questions_or_runs(workspace, owner, client):
    def counts(models, questions):
        models = {f"m{n}": ("+--" * 50)[n:][:questions] for n in range(models)}
        benchmark = benchmark_of(workspace, models, tags=[f"t{n}" for n in range(questions)])
        *_, earlier, run = (run_of(benchmark, models) for _ in models)
        paths = ("", "?tag=t1", "breakdown/", "breakdown/?by=field", "questions/", "compare/")
        urls = [
            run.get_absolute_url() + path
            for path in (*paths, f"compare/?with={earlier.id}&b={earlier.pairings.last().pk}")
        ]
        found = []
        for url in (*urls, f"{benchmark.get_absolute_url()}runs/"):
            with CaptureQueriesContext(database) as captured:
                client.get(url)
            found.append(len(captured))
        return found

    few = counts(2, 3)
    assert counts(5, 60) == few
    assert max(few) <= 20, few


@pytest.mark.parametrize("has_ended", [False, True])
def test_c18_with_nothing_scored_there_is_no_rate_on_any_page(workspace, owner, client, has_ended):
    benchmark = benchmark_of(workspace, {"a": "+??", "b": "+??"}, id=["q0", "q1", "q2"])
    chosen = Launch(
        benchmark, [ModelChoice("a"), ModelChoice("b")], selection=Selection(positions="1-2")
    )
    run = start(chosen) if has_ended else create_run(chosen)
    odd = "?by=%00&order=x&sign=x&judge=x&a=x&b=99999999999999999999999&only=x&page=-1&pairing=0"
    for path in ("", "breakdown/", "questions/", "compare/", "report/"):
        for query in ("", odd):
            page = get(client, run, path + query)
            assert page.status_code == 200
            assert not re.search(r">\s*(0|100)%\s*<", page.text)
    assert "No question has a scored result on both sides." in page.text


def test_figures_by_question_are_read_once_and_again_when_the_run_moves_on(
    workspace, owner, client, provider, connection
):
    provider.judge = lambda asked: "Hm." if " 1." in asked.response else read_final_answer(asked)
    answering = [ModelChoice(name, connection) for name in "ab"]
    run = verify(sums(workspace, 3), connection, answering=answering)

    def figures_and_scans():
        with CaptureQueriesContext(database) as queries:
            groups, matrix, compared = (
                client.get(run.get_absolute_url() + path).context
                for path in ("breakdown/?by=template", "questions/?sign=all_pass", "compare/")
            )
        scans = [q for q in queries if re.search("GROUP_CONCAT|STRING_AGG", q["sql"])]
        figures = groups["rows"][0][1][0].passed, len(matrix["rows"]), compared["pair"].test.n
        return figures, bool(scans)

    assert [figures_and_scans(), figures_and_scans()] == [((2, 2, 2), True), ((2, 2, 2), False)]
    provider.judge = read_final_answer
    resume(run)
    assert figures_and_scans() == ((3, 3, 3), True)
