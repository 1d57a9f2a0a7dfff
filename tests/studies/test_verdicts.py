from functools import cache
from math import nan

import pytest
from scipy import stats

from rescaps_lib.studies import STUDIES, results, scorecard, verdicts
from rescaps_lib.studies.statistics import Difference
from rescaps_lib.studies.verdicts import beats, verdict, verdict_on

shipped_card = cache(scorecard)


@pytest.mark.parametrize(
    ("recordings", "seeds", "claimed", "expected"),
    [
        ((0.01, 0.05), (0.02, 0.04), 0.03, "holds"),
        ((0.05, 0.09), (0.05, 0.09), 0.03, "holds"),
        ((0.01, 0.02), (0.01, 0.02), nan, "holds"),
        ((nan, nan), (0.01, 0.05), 0.03, "holds"),
        ((-0.05, -0.01), (-0.04, -0.02), 0.03, "reversed"),
        ((0.01, 0.02), (0.01, 0.02), 0.03, "smaller than claimed"),
        ((-0.05, -0.01), (-0.06, 0.01), 0.03, "smaller than claimed"),
        ((0.01, 0.02), (-0.01, 0.04), 0.03, "too small to test here"),
        ((-0.01, 0.01), (0.001, 0.002), nan, "too small to test here"),
    ],
)
def test_an_interval_is_set_against_zero_and_against_the_claim(recordings, seeds, claimed, expected):
    assert verdict(Difference(sum(seeds) / 2, *recordings, *seeds), claimed) == expected


@pytest.mark.parametrize(
    ("study", "better", "worse", "metric"),
    [
        ("beyond-esc10", "− capsules (compact)", "Everything, always", "segment_f"),
        ("beyond-esc10", "− capsules (compact)", "Everything, always", "segment_er"),
    ],
)
def test_a_gain_is_a_higher_f_or_a_lower_error_rate_and_the_worst_one_decides(study, better, worse, metric):
    def judged(*systems):
        return verdict_on(beats("", STUDIES[study], *systems, metric=metric), results(study).source, 0.05)[
            "verdict"
        ]

    assert judged(better, worse) == "holds"
    assert judged(worse, better) == "reversed"
    assert judged(better, worse, better) == "too small to test here"


def test_the_scorecard_has_the_tables_gains_and_shares_the_risk_among_its_claims():
    card, table = shipped_card().set_index("claim"), results("rescaps-table-5")
    cram, gains = card.loc["CRAM helps detection"], table.rows.set_index("system")["difference"]
    assert (cram["gain"], cram["tuned_gain"]) == pytest.approx(
        gains[["With CRAM", "With CRAM, tuned"]].tolist()
    )
    seeds = (table.outcome(system).by_seed("segment_f") for system in ("With CRAM", "Without CRAM"))
    expected = stats.ttest_ind(*seeds).confidence_interval(1 - 0.05 / len(card))
    assert (cram["seed_low"], cram["seed_high"]) == pytest.approx(expected)


def test_the_claimed_gains_are_the_papers():
    claimed = shipped_card().set_index("claim")["claimed"]
    assert claimed["CRAM helps tagging"] == pytest.approx(0.594 - 0.586)
    assert claimed["It beats Vesperini et al."] == pytest.approx(0.58 - 0.5234)
    assert claimed["Asymmetric kernels win"] == pytest.approx((0.5639 + 0.5611 - 0.5498 - 0.5321) / 2)


def test_the_text_names_the_papers_and_says_when_tuning_changes_a_verdict():
    card = shipped_card().assign(verdict="holds", tuned_verdict="holds")
    card.loc[0, "tuned_verdict"] = "reversed"
    text = str(verdicts.text_table(card))
    assert text.count("holds; with tuned decoding") == text.count("with tuned decoding, reversed") == 1
    assert "ResCapsnet's claims\n" in text and "Parallel CapsNet's claims\n" in text
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("Outdated") == card["outdated_runs"].any()
