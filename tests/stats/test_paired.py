import csv
import json
from collections import Counter
from itertools import product
from math import comb, hypot

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.outside import shared
from verification.stats import paired, replicates
from verification.stats.intervals import clustered_error, wilson
from verification.stats.paired import Paired


@pytest.fixture(scope="module")
def gsm8k():
    path = shared("data/answers/gsm8k_example_model_solutions.first660.jsonl")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return lambda model: [row[model]["is_correct"] for row in rows]


def singly(outcomes):
    return [(outcome, 1, n) for outcome, n in Counter(outcomes).items()]


@pytest.mark.parametrize(
    ("model", "interval"),
    [
        ("6b_finetuning", (0.1912, 0.2544)),
        ("6b_verification", (0.3663, 0.4409)),
        ("175b_finetuning", (0.3058, 0.3779)),
        ("175b_verification", (0.5240, 0.5995)),
    ],
)
def test_wilson_on_gsm8k(gsm8k, model, interval):
    assert wilson(sum(gsm8k(model)), 660) == pytest.approx(interval, abs=5e-5)


def test_the_paired_figures_on_gsm8k(gsm8k):
    a, b = gsm8k("6b_verification"), gsm8k("175b_finetuning")
    test = Paired(Counter(x - y for x, y in zip(a, b, strict=True)))
    assert (test.only_a, test.only_b, round(test.difference, 4)) == (106, 65, 0.0621)
    assert round(test.standard_error, 5) == 0.01968
    assert round(hypot(*(clustered_error(singly(x), True) for x in (a, b))), 5) == 0.02657
    assert round(paired.mcnemar_chi_square(106, 65), 3) == 9.830
    assert round(test.p, 6) == 0.002129
    assert test.interval == pytest.approx((0.0235, 0.1007), abs=1e-4)


def test_the_clustered_error_on_nq301():
    with shared("data/answers/NQ301_human.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    sizes = Counter(row["Question"] for row in rows)
    passes = Counter(row["Question"] for row in rows if row["Acceptable?"] == "Yes")
    clusters = [(passes[question], size, 1) for question, size in sizes.items()]
    assert round(passes.total() / sizes.total(), 5) == 0.54765
    assert (
        round(clustered_error(singly(row["Acceptable?"] == "Yes" for row in rows), True), 6)
        == 0.012899
    )
    assert round(clustered_error(clusters), 6) == 0.019895
    assert round(clustered_error(clusters, corrected=True), 6) == 0.019928


def test_questions_needed_gives_millers_example():
    assert paired.questions_needed(0.03, 1 / 9) == 969


def test_mcnemar_with_the_continuity_correction():
    statistic = paired.mcnemar_chi_square(150, 86, corrected=True)
    assert (round(statistic, 3), f"{paired.chi_square_p(statistic):.4g}") == (16.818, "4.115e-05")


@given(st.integers(0, 400), st.integers(0, 400))
def test_the_exact_test_is_the_binomial_tail(b, c):
    tail = sum(comb(b + c, k) for k in range(min(b, c) + 1)) / 2 ** (b + c)
    assert paired.mcnemar_p(b, c) == pytest.approx(min(1, 2 * tail), rel=1e-9, abs=0)


def test_the_exact_test_takes_a_million_flips():
    approximate = paired.chi_square_p(paired.mcnemar_chi_square(501_000, 499_000, True))
    assert paired.mcnemar_p(501_000, 499_000) == pytest.approx(approximate, rel=1e-3)
    assert paired.mcnemar_p(10**6, 0) == 0


def test_holm_keeps_the_order_and_never_lowers_a_later_value():
    assert paired.holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert paired.holm([0.6, 0.7]) == [1, 1]


@pytest.mark.parametrize(("each", "within"), [(2, 1e-9), (4, 0.02)])
def test_with_replicates_p_is_that_of_flipping_each_questions_sign(each, within):
    differences = [1, 2 / 3, 1 / 3, -1 / 3] * each
    sums = [sum(signed) for signed in product(*((d, -d) for d in differences))]
    expected = sum(abs(total) > sum(differences) - 1e-9 for total in sums) / len(sums)
    assert Paired(Counter([*differences, 0, 0])).p == pytest.approx(expected, abs=within)


def test_a_few_questions_that_all_agree_leave_the_interval_wide():
    assert Paired({0: 20}).interval == pytest.approx((-0.1611, 0.1611), abs=5e-5)
    assert Paired({1: 1}).interval[0] < 0
    assert (Paired({0: 20}).needed(), Paired({1: 3}).needed()) == (None, 6)


def test_pass_at_k_and_consistency():
    clusters = [(0, 4, 1), (1, 4, 1), (4, 4, 2), (1, 1, 1)]
    assert replicates.pass_at(1, clusters) == pytest.approx(3.25 / 5)
    assert replicates.pass_at(2, clusters) == pytest.approx(2.5 / 4)
    assert (replicates.pass_at(4, clusters), replicates.pass_at(5, clusters)) == (0.75, None)
    assert (replicates.pass_every(4, clusters), replicates.consistency(clusters)) == (0.5, 0.75)
