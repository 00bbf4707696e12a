import ast
import csv

import pytest

from tests.outside import shared
from verification.stats.calibration import Calibration


def test_c20_every_bin_counts():
    found = Calibration([(0.5, 100, 50), (1.0, 100, 0)])
    assert (found.ece, found.rms, found.brier) == pytest.approx((0.5, 0.7071, 0.625), abs=1e-4)
    assert Calibration([(0.85, 2, 1), (0.85, 2, 0)]).ece == pytest.approx(0.6)


def test_a_confidence_on_an_edge_is_in_the_bin_above_it():
    found = Calibration((n / 100, 1, 0) for n in range(0, 101, 10))
    assert [(b.number, b.count) for b in found.bins] == [*((n, 1) for n in range(9)), (9, 2)]
    assert found.auroc is None


def test_the_figures_of_bem_on_nq301():
    def rows(name):
        with shared(f"data/answers/NQ301_{name}.tsv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))

    found = Calibration(
        (
            max(pair[1] for pair in ast.literal_eval(bem["BEM probs per gold answer"])),
            1,
            human["Acceptable?"] == "Yes",
        )
        for bem, human in zip(rows("BEM"), rows("human"), strict=True)
    )
    due = (0.16239, 0.11952, 0.85185)
    assert (found.brier, found.ece, found.auroc) == pytest.approx(due, abs=5e-6)
