import pytest

from verification.stats.intervals import clustered_wilson, wilson


@pytest.mark.parametrize(
    ("successes", "trials", "interval"),
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
    ],
)
def test_wilson_gives_the_figures_of_newcombe_1998(successes, trials, interval):
    assert wilson(successes, trials) == pytest.approx(interval, abs=5e-5)


def test_replicates_that_always_agree_count_as_one_question():
    assert clustered_wilson([(5, 5, 30), (0, 5, 10)]) == pytest.approx(wilson(30, 40))
    assert clustered_wilson([(5, 5, 30)]) == pytest.approx(wilson(30, 30))


def test_replicates_never_count_for_more_than_themselves():
    assert clustered_wilson([(1, 2, 30)]) == pytest.approx(wilson(30, 60))
