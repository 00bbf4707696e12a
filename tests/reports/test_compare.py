import pytest

from studio.models import Benchmark, Role, Workspace
from tests.builders import change, member
from tests.outside import shared
from tests.reports.scenes import benchmark_of, live, recorded, run_of
from verification.reports.comparison import Comparison

GSM8K = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")


def pairs(*runs):
    return [pair.as_json() for pair in Comparison(*runs).pairs]


def test_the_command_gives_the_published_figures_for_gsm8k(commands):
    run = commands.json(
        *("verify", shared("data/answers/gsm8k_example_model_solutions.first660.jsonl")),
        *("--answer", "ground_truth", "--answer-pattern", "^A: (.*)", "--read-pattern", "^A: (.*)"),
        *(part for model in GSM8K for part in ("--responses", f"{model}.solution")),
    )["run"]
    found = commands.json("compare", run)["pairs"]
    pair = found[3]
    assert (len(found), pair["a"], pair["b"]) == (
        6,
        "6b_verification.solution",
        "175b_finetuning.solution",
    )
    assert (pair["only_a"], pair["only_b"], round(pair["p"], 6)) == (106, 65, 0.002129)
    assert pair["sentence"].endswith("by 6.2 points, 95% interval 2.4 to 10.1.")
    assert all(other["p_corrected"] > other["p"] for other in found if other is not pair)


def test_the_sentence_follows_the_corrected_test(workspace):
    models = {"a": "-" * 6 + "+" * 14, "b": "+" * 20}
    [alone] = pairs(recorded(workspace, models))
    among, level, _ = pairs(recorded(workspace, models | {"c": models["a"]}))
    assert alone["p"] == among["p"] == pytest.approx(1 / 32)
    assert alone["sentence"] == "b is better than a by 30.0 points, 95% interval 9.4 to 50.6."
    assert (among["p_corrected"], among["better"]) == (pytest.approx(3 / 32), None)
    assert among["sentence"] == "Too close to call: about 26 questions would tell."
    assert level["sentence"] == "Too close to call: level on 20 questions."


def test_replicates_are_paired_by_question(workspace, provider, connection):
    models = {"a": "++++ ++++ +++- ----", "b": "---- ---- +--- +---"}
    [pair] = pairs(live(workspace, provider, connection, models, 4))
    assert (pair["questions"], pair["only_a"], pair["only_b"]) == (4, 3, 1)
    assert (pair["difference"], pair["p"], pair["better"]) == (2.25 / 4, 0.25, None)


def test_faults_are_left_out_and_too_many_withhold_the_verdict(workspace, provider, connection):
    models = {"quiet": "+ " * 8 + "? " * 4, "plain": "- " * 8 + "+ " * 4}
    [pair] = pairs(live(workspace, provider, connection, models))
    assert (pair["questions"], pair["p"] < 0.01, pair["better"]) == (8, True, None)
    assert pair["sentence"] == "No verdict: quiet lost too many results to faults."
    assert pair["difference_if_faults_failed"] == pytest.approx(4 / 12)


def test_runs_of_two_benchmarks_meet_by_wording_and_never_by_id(workspace):
    first = recorded(workspace, {"m": "++--"}, id=list("abcd"))
    shifted = recorded(workspace, {"m": "+-++"}, first=2, id=list("abcd"))
    [pair] = pairs(first, shifted)
    assert (pair["questions"], pair["only_a"], pair["only_b"]) == (2, 0, 1)
    assert Comparison(first, shifted).notes[1:] == [
        "The runs share 2 questions, of 4 in the one and 4 in the other."
    ]
    [apart] = pairs(first, recorded(workspace, {"m": "++--"}, first=4, id=list("abcd")))
    assert [apart[key] for key in ("questions", "difference", "interval", "p")] == [
        0,
        None,
        None,
        None,
    ]


def test_repeated_wording_is_paired_in_order(workspace):
    same = {"question": ["Why?"] * 3}
    runs = [
        recorded(workspace, {"m": "+-+"}, id=list("abc"), **same),
        recorded(workspace, {"m": "+--+"}, id=list("abcd"), question=["Why?"] * 4),
    ]
    [pair] = pairs(*runs)
    assert (pair["questions"], pair["only_a"], pair["only_b"]) == (3, 1, 0)


def test_the_page_says_what_changed_and_shows_the_flips(workspace, owner, client):
    benchmark = benchmark_of(workspace, {"m": "+-x"}, id=["q0", "q1", "q2"])
    before = run_of(benchmark, ["m"])
    change(benchmark, "q1", expected={"answer": "2"})
    after = run_of(benchmark, ["m"], reuses=before)
    page = client.get(f"{after.get_absolute_url()}compare/")
    [(now, then)] = page.context["flips"]
    assert (now.result.outcome, then.result.outcome) == ("passed", "failed")
    assert "an expected value differs for 1 of 3 shared questions" in page.text
    assert all(text in page.text for text in ("Question 1?", then.result.get_absolute_url()))
    assert client.get(f"{after.get_absolute_url()}compare/?only=b").context["flips"] == []


def test_either_model_can_come_first(workspace, owner, client):
    run = recorded(workspace, {"a": "++-", "b": "--+", "c": "+++"})
    a, b, _ = run.pairings.all()
    pair = client.get(f"{run.get_absolute_url()}compare/?a={b.pk}&b={a.pk}").context["pair"]
    assert (pair.a.name, pair.test.only_a, pair.test.only_b, pair.family) == ("b", 1, 2, 3)


@pytest.mark.parametrize("hidden", ["another team's", "restricted"])
def test_c24_a_hidden_run_is_neither_offered_nor_compared(workspace, client, hidden):
    client.force_login(member(workspace, Role.VIEWER))
    other = Workspace.objects.create(name="Other", slug="other")
    theirs = recorded(workspace if hidden == "restricted" else other, {"m": "+"})
    Benchmark.objects.update(restricted=hidden == "restricted")
    url = f"{recorded(workspace, {'m': '+'}).get_absolute_url()}compare/"
    assert str(theirs.id) not in client.get(url).text
    assert [client.get(f"{url}?with={id_}").status_code for id_ in (theirs.id, "x")] == [404, 404]
