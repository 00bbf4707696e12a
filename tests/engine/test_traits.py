import json

import pytest

from studio.actions.rubrics import save_rubric
from studio.errors import InputError
from studio.scoring.traits import Rubric
from tests.builders import change, launch, outcomes, results, resume, start, sums, table, verify
from tests.provider import Fails, read_final_answer
from verification.actions.forecast import forecast
from verification.actions.launch import Launch, ModelChoice
from verification.judging.settings import JudgeSettings
from verification.reports.standings import standings_of
from verification.reports.summary import summary
from verification.reports.traits import trait_tables

ODD = r"{{x}} {% if {# {answer} \frac{1}{2}"
DEPTH = {"kind": "score", "name": "depth", "description": ODD, "min": 0, "max": 5}
PARTS = [{"name": "count", "type": "number"}, {"name": "sure", "type": "boolean"}]
TRAITS = [
    DEPTH,
    {"kind": "yes_no", "name": "plain", "description": "Plain words."},
    {"kind": "classes", "name": "tone", "classes": [{"name": "calm"}, {"name": "tense"}]},
    {"kind": "structured", "name": "audit", "parts": PARTS},
    {"kind": "checklist", "name": "covers", "wanted": ["a", "b", "c", "d"]},
    {"kind": "checklist", "name": "myths", "wanted": ["a"], "unwanted": ["x", "y"]},
    {
        "kind": "regex",
        "name": "no_final",
        "pattern": "FINAL",
        "case_sensitive": False,
        "invert": True,
    },
    {"kind": "yes_no", "name": "doses", "description": "Safe.", "subject": "drug doses"},
]
POINTS = {"point_1": True, "point_2": True, "point_3": False}
VALUES = {
    "depth": 0,
    "plain": True,
    "tone": "TENSE",
    "audit": {"count": 2.5, "sure": None},
    "covers": POINTS | {"point_4": True, "others": ["e", " E ", "f", ""]},
    "myths": POINTS,
    "doses": None,
}


def with_traits(benchmark, *traits):
    save_rubric(benchmark, Rubric.model_validate({"traits": traits}), None)
    return benchmark


def rates(**values):
    def judge(asked):
        if "answer" in (names := asked.schema["properties"]):
            return read_final_answer(asked)
        entry = {"quote": "Final answer", "reason": "I looked.", "applies": False}
        return json.dumps({name: entry | {"value": (VALUES | values)[name]} for name in names})

    return judge


def rated(run):
    return [{t["name"]: t["reason"] or t["value"] for t in r.traits} for r in results(run)]


def figures(run):
    traits = summary(run, standings_of(run))["models"][0]["traits"]
    return {t["name"]: (t["n"], t["mean"], t["unscored"]) for t in traits}


def test_one_call_rates_every_kind_of_trait(workspace, provider, either_connection):
    provider.judge = rates()
    run = verify(with_traits(sums(workspace), *TRAITS), either_connection)
    assert (run.status, outcomes(run), len(provider.judgements)) == (
        "finished",
        [("passed", "")],
        2,
    )
    assert rated(run) == [
        {
            "depth": 0,
            "plain": True,
            "tone": "tense",
            "audit": {"count": 2.5, "sure": None},
            "covers": pytest.approx({"precision": 3 / 5, "recall": 3 / 4, "f1": 2 / 3}),
            "myths": pytest.approx(
                {"precision": 0.5, "recall": 1, "f1": 2 / 3, "specificity": 0.5, "accuracy": 2 / 3}
            ),
            "no_final": False,
            "doses": "does_not_apply",
        }
    ]
    assert results(run)[0].traits[0]["why"] == "I looked."
    assert json.dumps(ODD)[1:-1] in json.dumps(provider.judgements[1].body)
    assert figures(run)["audit.count"] == (1, 2.5, {})
    assert figures(run)["doses"] == (0, None, {"does_not_apply": 1})


@pytest.mark.parametrize(
    ("settings", "calls", "outcome", "names"),
    [
        ({"mode": "template_only"}, 1, ("passed", ""), []),
        ({"mode": "rubric_only"}, 1, ("unscored", "rubric_only"), ["depth", "plain"]),
        ({"call_per_trait": True}, 3, ("passed", ""), ["depth", "plain"]),
        ({"trait_names": ("plain",)}, 2, ("passed", ""), ["plain"]),
    ],
)
def test_modes_are_run_as_they_are_forecast(
    workspace, provider, connection, settings, calls, outcome, names
):
    provider.judge = rates()
    benchmark = with_traits(sums(workspace), *TRAITS[:2])
    chosen = launch(benchmark, connection, judging=JudgeSettings(**settings))
    assert forecast(chosen).calls == calls + 1
    run = start(chosen)
    assert (run.status, len(provider.judgements), outcomes(run)) == ("finished", calls, [outcome])
    assert list(rated(run)[0]) == names


@pytest.mark.parametrize("value", [float("nan"), 7e30, 6, -1, 2.5, None, True, "high"])
def test_c1_a_bad_score_is_never_clamped_and_never_changes_the_outcome(
    workspace, provider, connection, value
):
    provider.judge = rates(depth=value)
    run = verify(with_traits(sums(workspace), DEPTH), connection)
    assert (run.status, outcomes(run)) == ("incomplete", [("passed", "")])
    assert rated(run) == [{"depth": "invalid_judge_reply"}]


def test_an_unknown_class_leaves_a_rubric_only_result_unscored_by_a_fault(
    workspace, provider, connection
):
    provider.judge, judging = rates(tone="furious"), JudgeSettings(mode="rubric_only")
    run = verify(with_traits(sums(workspace), TRAITS[2]), connection, judging=judging)
    assert outcomes(run) == [("unscored", "invalid_judge_reply")]


@pytest.mark.parametrize("failing", ["depth", "answer"])
def test_a_retry_repeats_only_the_call_that_failed_and_counts_each_rating_once(
    workspace, provider, connection, failing
):
    judge = rates(depth=4)
    provider.judge = lambda a: Fails(400) if failing in a.schema["properties"] else judge(a)
    run = verify(with_traits(sums(workspace, 2), DEPTH, TRAITS[6]), connection)
    ids, provider.judge, before = [r.id for r in results(run)], judge, len(provider.requests)
    assert (run.status, resume(run).status) == ("incomplete", "finished")
    assert len(provider.requests) - before == 2
    assert figures(run) == {"depth": (2, 4, {}), "no_final": (2, 0, {})}
    assert [(r.outcome, r.flags) for r in results(run)] == [("passed", "")] * 2
    assert standings_of(run)[0].passed == 2
    assert failing == "answer" or ids == [r.id for r in results(run)]


def test_rescoring_pays_only_for_traits_that_changed_and_the_past_stays(
    workspace, provider, connection
):
    provider.judge = rates()
    first = verify(benchmark := with_traits(sums(workspace), DEPTH), connection)
    with_traits(benchmark, DEPTH | {"higher_is_better": False}, TRAITS[6])
    assert rated(start(Launch.like(first, benchmark))) == [{"depth": 0, "no_final": False}]
    assert len(provider.requests) == 3
    change(benchmark, traits=Rubric.model_validate({"traits": [TRAITS[1]]}).traits)
    assert list(rated(start(Launch.like(first, benchmark)))[0]) == ["depth", "no_final", "plain"]
    assert (len(provider.requests), rated(first)) == (4, [{"depth": 0}])


def test_only_a_trait_that_asks_for_it_sees_the_reference(workspace, provider, connection):
    provider.judge = rates()
    benchmark = with_traits(sums(workspace), DEPTH, TRAITS[1] | {"sees_reference": True})
    change(benchmark, reference="the secret")
    verify(benchmark, connection)
    shown = [list(a.schema["properties"]) for a in provider.judgements if b"secret" in a.raw]
    assert shown == [["plain"]]


@pytest.mark.parametrize(("higher_is_better", "best"), [(True, ["b"]), (False, ["a"]), (None, [])])
def test_patterns_need_no_judge_and_the_best_model_depends_on_the_direction(
    workspace, higher_is_better, best
):
    text = "question,answer,a,b\nQ,1,1,1 [2]\n"
    benchmark = table(workspace, text, responses=("a", "b"), read_pattern=r"^\d")
    cites = {"kind": "regex", "name": "=cites", "pattern": r"\[\d\]"}
    with_traits(benchmark, cites | {"higher_is_better": higher_is_better}, DEPTH)
    run = start(Launch(benchmark, [ModelChoice("a"), ModelChoice("b")]))
    assert (run.status, rated(run)[1]) == ("finished", {"=cites": True, "depth": "needs_a_judge"})
    rows = trait_tables(run, list(run.pairings.all()))[0].rows
    assert [row.pairing.label for row in rows if row.is_best] == best


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "rubric_only"}, "no trait to rate"),
        ({"trait_names": ("dept",)}, "no trait called “dept”"),
        ({"majority": True}, "at least two judges"),
    ],
)
def test_settings_that_cannot_hold_are_refused(workspace, connection, settings, message):
    with pytest.raises(InputError, match=message):
        verify(sums(workspace), connection, judging=JudgeSettings(**settings))
