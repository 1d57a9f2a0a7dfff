from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from rescaps_lib.datasets.mixing import mixer
from rescaps_lib.datasets.published import esc10
from rescaps_lib.studies import results
from rescaps_lib.studies.grid import Row
from rescaps_lib.studies.statistics import Outcome, source_shares
from rescaps_lib.support.errors import InputError

RECORDINGS = 60
DIFFICULTY = np.random.default_rng(0).uniform(1, 20, (RECORDINGS, 1))


def made_up(name, seeds=3, skill=1.0):
    """Counts of two classes, in which some recordings are far harder than others."""
    rng = np.random.default_rng(list(name.encode()))
    hits = rng.poisson(10 * skill, (seeds, 2, RECORDINGS, 2))
    errors = rng.poisson(DIFFICULTY, (seeds, 2, RECORDINGS, 4))
    substitutions = np.minimum(errors[..., :2].sum(-1), errors[..., 2:].sum(-1))[..., None] // 2
    return Outcome(np.concatenate([hits, errors, substitutions], -1), frozenset([Path(name)]))


def by_hand(found, metric, drawn=slice(None)):
    totals = found.counts[:, 1, drawn].sum(axis=1)
    hits, false_alarms, misses = (totals[:, i] + totals[:, i + 1] for i in (0, 2, 4))
    if metric == "segment_f":
        return 2 * hits / (2 * hits + false_alarms + misses)
    return (false_alarms + misses - totals[:, 6]) / (hits + misses)


def assert_is_scipys_bootstrap(found, statistic):
    expected = stats.bootstrap(
        (np.arange(RECORDINGS),), statistic, method="percentile", n_resamples=4000, random_state=1
    ).confidence_interval
    assert (found.low, found.high) == pytest.approx(expected, abs=0.06 * (expected.high - expected.low))


@pytest.mark.parametrize("metric", ["segment_f", "segment_er"])
def test_a_figure_and_its_interval(metric):
    found = made_up("a")
    estimate, values = found.estimate(metric), by_hand(found, metric)
    assert (estimate.mean, estimate.spread) == pytest.approx((values.mean(), values.std(ddof=1)))
    assert_is_scipys_bootstrap(estimate, lambda drawn: by_hand(found, metric, drawn).mean())


@pytest.mark.parametrize("metric", ["segment_f", "segment_er"])
def test_a_difference_is_paired_by_recording(metric):
    one, other = made_up("a", skill=1.1), made_up("b")
    difference, alone = one.minus(other, metric), one.estimate(metric)
    assert_is_scipys_bootstrap(
        difference, lambda drawn: by_hand(one, metric, drawn).mean() - by_hand(other, metric, drawn).mean()
    )
    assert difference.high - difference.low < (alone.high - alone.low) / 1.5


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (5, 2)])
def test_the_interval_over_seeds_is_students(seeds):
    one, other = made_up("a", seeds[0]), made_up("b", seeds[1])
    found = one.minus(other, "segment_f")
    expected = stats.ttest_ind(by_hand(one, "segment_f"), by_hand(other, "segment_f")).confidence_interval()
    assert (found.seed_low, found.seed_high) == pytest.approx(expected)


def test_two_views_of_the_same_runs_are_paired_by_seed():
    one = made_up("a")
    other = replace(made_up("b"), folders=one.folders)
    found = one.minus(other, "segment_f")
    expected = stats.ttest_rel(by_hand(one, "segment_f"), by_hand(other, "segment_f")).confidence_interval()
    assert (found.seed_low, found.seed_high) == pytest.approx(expected)


def test_one_class_has_no_substitutions():
    found = made_up("a")
    hits, false_alarms, misses = (found.counts[:, 1, :, column].sum(axis=1) for column in (1, 3, 5))
    assert found.of_class(1).by_seed("segment_er") == pytest.approx((false_alarms + misses) / (hits + misses))


def test_runs_on_different_recordings_are_not_compared():
    found = made_up("a")
    with pytest.raises(InputError, match="same recordings"):
        found.minus(replace(found, counts=found.counts[:, :, 1:]), "segment_f")


def test_several_variants_are_pooled_or_the_best_is_taken():
    records = results("parallel-table-3").source
    variants = tuple(row.variants[0] for row in records.study.rows[1:4])

    def errors(*some, best=False):
        return records.outcome(Row("", some, best=best)).by_seed("segment_er")

    each = np.array([errors(variant) for variant in variants])
    assert errors(*variants) == pytest.approx(each.mean(axis=0))  # they share ER's denominator
    assert errors(*variants, best=True) == pytest.approx(each.min(axis=0))


def test_systems_that_never_vary_and_single_seeds_give_no_false_certainty():
    one = made_up("a", seeds=1)
    assert one.minus(made_up("b", seeds=1, skill=2), "segment_f").sign == 0
    assert made_up("a").minus(made_up("a"), "segment_f").sign == 0


def test_copies_of_one_source_count_as_one_recording():
    found = made_up("a")
    shares = np.eye(RECORDINGS).repeat(4, axis=0)[:, None].repeat(7, axis=1)
    copies = replace(found, counts=found.counts.repeat(4, axis=2))
    alone, naive, by_source = (
        one.estimate("segment_f") for one in (found, copies, replace(copies, shares=shares))
    )
    assert (by_source.low, by_source.high) == pytest.approx((alone.low, alone.high))
    assert naive.high - naive.low == pytest.approx((alone.high - alone.low) / 2, rel=0.1)


@pytest.mark.parametrize("count", [None, 1, 2, 3, 4])
def test_esc10s_stored_sources_are_those_of_its_scenes(count, real_data, monkeypatch):
    monkeypatch.setenv("RESCAPS_DATA", str(real_data("esc10").parent))
    sources, shares = esc10.sources(), source_shares("esc10", f"{count} at once" if count else "test")
    assert np.allclose(shares.sum(axis=2), 1) and (count or shares.shape == (400, 31, 57))
    seen = {}
    for number, of_scene in enumerate(shares):
        scene = mixer.overlap_scene(sources, count, number) if count else mixer.scene(sources, "test", number)
        labels = [part.label for part in scene.placements]
        for part in (part for part in scene.placements if labels.count(part.label) == 1):
            (source,) = of_scene[sources.classes.index(part.label)].nonzero()[0]
            assert seen.setdefault(id(part.sound), source) == source
    assert len(set(seen.values())) == shares.shape[2]
