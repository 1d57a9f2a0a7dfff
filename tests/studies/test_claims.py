import numpy as np
import pytest

from rescaps_lib.studies import STUDIES, results, scorecard
from rescaps_lib.studies.papers.claims import beats, deciding, verdict_on
from rescaps_lib.studies.statistics import Difference, seed_margin

GAIN = Difference(0.02, 0.01, 0.03, 0.01, 0.03)
LOSS = Difference(-0.02, -0.03, -0.01, -0.03, -0.01)
NOISY_SEEDS = Difference(-0.05, -0.06, -0.04, -0.2, 0.1)
NOISY_RECORDINGS = Difference(0.05, -0.1, 0.2, 0.04, 0.06)


def test_a_difference_is_clear_only_when_both_intervals_exclude_zero():
    found = [GAIN, LOSS, NOISY_SEEDS, NOISY_RECORDINGS, Difference(0, 0, 0, 0, 0)]
    assert [difference.sign for difference in found] == [1, -1, 0, 0, 0]


def test_the_least_favourable_comparison_decides():
    assert deciding({"gain": GAIN, "larger, but noisy": NOISY_RECORDINGS}) == "larger, but noisy"
    assert deciding({"gain": GAIN, "lower, but noisy": NOISY_SEEDS, "loss": LOSS}) == "loss"


@pytest.mark.parametrize("seeds", [2, 3])
def test_equal_systems_look_different_over_seeds_one_time_in_twenty(seeds):
    pairs = np.random.default_rng(0).normal(size=(2000, 2, seeds))
    alarms = [abs(one.mean() - other.mean()) > seed_margin(one, other) for one, other in pairs]
    assert np.mean(alarms) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(
    ("study", "better", "worse"),
    [
        ("rescaps-table-7", "GCRNN", "Everything, always"),
        ("protocol", "Test picks both", "Test picks the epoch"),
    ],
)
def test_a_gain_is_a_higher_f_or_a_lower_error_rate(study, better, worse, tmp_path):
    def verdict(*systems):
        return verdict_on(beats("", STUDIES[study], *systems), "paper", tmp_path)["verdict"]

    assert verdict(better, worse) == "supported"
    assert verdict(worse, better) == "not supported"
    assert verdict(better, worse, better) == "within noise"


def test_the_scorecard_agrees_with_the_tables():
    card = scorecard().set_index("claim")
    cram = results("rescaps-table-5").rows.set_index("system")
    fusion = results("parallel-table-2").rows.set_index("system")
    assert card.loc["CRAM helps", "gain"] == pytest.approx(cram.loc["With CRAM", "difference"])
    assert card.loc["CRAM helps", "tuned_low"] == pytest.approx(
        cram.loc["With CRAM, tuned", "difference_low"]
    )
    crnn = card.loc["Capsules beat the CRNN"]
    assert crnn["seed_low"] == pytest.approx(-fusion.loc["Late fusion", "difference_seed_high"])
