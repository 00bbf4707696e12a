import csv
import json
import random
import re
import string

import pytest

from tests.outside import shared
from verification.stats.agreement import Confusion
from verification.stats.correction import (
    Audit,
    prediction_powered,
    rogan_gladen,
    rogan_gladen_interval,
)
from verification.stats.intervals import wilson


def to_4(value):
    return pytest.approx(value, abs=5e-5)


def nq301(rater, column="Acceptable?"):
    with shared(f"data/answers/NQ301_{rater}.tsv").open(encoding="utf-8", newline="") as file:
        return [
            {"Yes": True, "No": False}.get(r[column]) for r in csv.DictReader(file, delimiter="\t")
        ]


def paired(first, second):
    return Confusion.of(pair for pair in zip(first, second, strict=True) if None not in pair)


@pytest.mark.parametrize(
    ("first", "second", "cells", "figures"),
    [
        (["human"], ["gpt-4"], (679, 137, 89, 583), (0.8481, 0.6953, 0.8498)),
        (["human"], ["BEM"], (599, 217, 72, 602), (0.8060, 0.6157, 0.8136)),
        (["human", "annotator1"], ["human", "annotator2"], (714, 109, 86, 574), (0.8685, 0.7347)),
    ],
)
def test_agreement_on_nq301(first, second, cells, figures):
    found = paired(nq301(*first), nq301(*second))
    assert found == Confusion(*cells)
    assert (found.agreement, found.kappa, found.balanced_accuracy)[: len(figures)] == to_4(figures)


def squad_form(text):
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", bare).split())


@pytest.mark.parametrize(
    ("model", "errors", "agreement", "kappa"),
    [
        ("fid", (35, 0), 0.9278, 0.8279),
        ("gpt35", (42, 3), 0.9072, 0.7871),
        ("chatgpt", (38, 0), 0.9216, 0.8056),
        ("gpt4", (47, 8), 0.8866, 0.6103),
        ("newbing", (48, 6), 0.8887, 0.6479),
    ],
)
def test_agreement_of_lexical_match_on_evouna(model, errors, agreement, kappa):
    rows = json.loads(shared("data/answers/evouna_TQ.first500.json").read_bytes())
    found = Confusion.of(
        (row[f"judge_{model}"], any(squad_form(g) in said for g in row["golden_answer"].split("/")))
        for row in rows
        if not row["improper"]
        for said in [squad_form(row[f"answer_{model}"])]
    )
    assert (found.n, found.only_first, found.only_second) == (485, *errors)
    assert (found.agreement, found.kappa) == to_4((agreement, kappa))


@pytest.mark.parametrize(
    ("cells", "balanced"),
    [((322, 74, 27, 176), 0.8401), ((18, 4, 19, 59), 0.7873), ((19, 3, 58, 20), 0.5600)],
)
def test_published_balanced_accuracies(cells, balanced):
    assert Confusion(*cells).balanced_accuracy == to_4(balanced)


def test_what_cannot_be_measured_has_no_figure():
    assert (Confusion().agreement, Confusion().kappa) == (None, None)
    alike = Confusion(both=9)
    assert (alike.agreement, alike.kappa, alike.balanced_accuracy) == (1, None, None)
    assert rogan_gladen(0.4, 0.5, 0.5) is None
    assert rogan_gladen_interval(40, 100, Confusion(1, 9, 9, 1)) is None


def test_rogan_gladen_and_its_interval():
    assert rogan_gladen(0.4, sensitivity=0.9, specificity=0.7) == to_4(0.1667)
    assert rogan_gladen(0.1, sensitivity=0.9, specificity=0.7) == 0
    assert rogan_gladen_interval(400, 1000, Confusion(180, 20, 60, 140)) == to_4((0.0564, 0.2627))


def test_correcting_bem_with_every_fifth_label():
    people, judge = nq301("human"), nq301("BEM")
    sample = paired(people[::5], judge[::5])
    passed, total = sum(judge) - sum(judge[::5]), len(judge) - sample.n
    assert (sample.sensitivity, sample.specificity) == (134 / 173, 109 / 125)
    assert (passed, total) == (521, 1192)
    assert rogan_gladen(passed / total, sample.sensitivity, sample.specificity) == to_4(0.4780)
    assert rogan_gladen_interval(passed, total, sample) == to_4((0.3955, 0.5564))
    rest, error = prediction_powered(passed, total, sample)
    assert (rest, error) == (to_4(0.5143), pytest.approx(0.02842, abs=5e-6))

    # A run's rate is people's own on the sample, and that estimate on the rest.
    whole = Audit.of(sum(judge), 1490, 1490, zip(people[::5], judge[::5], strict=True)).estimate()
    assert whole.rate == pytest.approx((173 + rest * total) / 1490)
    assert whole.low < sum(people) / 1490 < whole.high


def test_an_audit_with_no_disagreement_still_allows_for_some():
    found = Audit(70_000, 100_000, 100_000, answered=20).estimate()
    unseen = wilson(0, 20)[1]
    assert (found.rate, found.low, found.high) == pytest.approx(
        (0.7, 0.7 - unseen, 0.7 + unseen), abs=1e-3
    )


def test_an_audit_of_everything_gives_peoples_own_rate_and_interval():
    audit = Audit(60, 100, 100, answered=100, missed=15, let_through=5)
    found = audit.estimate()
    assert (found.rate, found.low, found.high) == pytest.approx((0.7, *wilson(70, 100)))
    assert audit.narrower() is None


def test_a_rate_never_contradicts_what_people_have_seen():
    sample = [(1, True)] * 11 + [(1, False)] * 8 + [(0, False)]
    assert Audit.of(15, 24, 24, sample).estimate().rate == pytest.approx(23 / 24)


def test_replicates_do_not_count_as_more_questions():
    found = Audit(300, 500, 100, answered=500).estimate()
    assert (found.low, found.high) == pytest.approx(wilson(60, 100))


@pytest.mark.parametrize("judge", [True, False])
@pytest.mark.parametrize("people", [0, 0.5, 1])
def test_one_answer_gives_a_wide_interval_within_bounds(judge, people):
    found = Audit.of(500, 1000, 1000, [(people, judge)]).estimate()
    assert 0 <= found.low <= found.rate <= found.high <= 1
    assert found.high - found.low > 0.5


def test_the_promised_number_of_reviews_is_the_least_that_reaches_the_aim():
    more, aim = Audit(7000, 10_000, 10_000, 50, 5, 1).narrower()
    enough, short = (
        Audit(7000, 10_000, 10_000, n, n / 10, n / 50).estimate() for n in (50 + more, 49 + more)
    )
    assert enough.margin <= aim == 0.075 < short.margin


@pytest.mark.parametrize(
    ("rate", "misses", "lets_through", "size", "skips"),
    [
        (0.7, 0.2, 0.05, 20, 0),
        (0.9, 0.03, 0.3, 50, 0),
        (0.5, 0.1, 0, 200, 0),
        (0.6, 0.3, 0, 100, 1),
    ],
)
def test_the_interval_covers_the_true_rate(rate, misses, lets_through, size, skips):
    """With `skips`, reviewers pass over exactly the responses that the judge got wrong."""
    chance, covered = random.Random(1).random, 0
    for _ in range(400):
        truths = [chance() < rate for _ in range(500)]
        run = [(t, chance() > misses if t else chance() < lets_through) for t in truths]
        sample = [(None if skips and t != judge else t, judge) for t, judge in run[:size]]
        found = Audit.of(sum(judge for _, judge in run), 500, 500, sample).estimate()
        covered += found.low <= rate <= found.high
    assert covered >= 0.93 * 400
