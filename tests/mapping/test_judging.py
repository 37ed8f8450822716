"""Intervals, verdicts, groups of variables and novelty, each against a value worked out apart."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import mahalanobis

from frame_wildlife.suitability import MEASURES, Intervals, Standard
from frame_wildlife.suitability.collinearity import correlations, groups_of
from frame_wildlife.suitability.intervals import redrawn
from frame_wildlife.suitability.novelty import Novelty
from frame_wildlife.suitability.verdicts import judge


def test_a_draw_of_blocks_is_the_measure_of_their_sites_repeated():
    rng = np.random.default_rng(0)
    present, blocks = rng.random(900) < 0.2, rng.integers(0, 6, 900)
    scores, times = rng.beta(2 + 2 * present, 3), np.array([[1] * 6, [3, 0, 1, 0, 2, 0]])
    scores[:2], blocks[:2] = (0, 1), 0  # Every draw has the same windows for Boyce.
    found = redrawn(scores, present, blocks, times)
    for draw, counts in enumerate(times):
        own, yes = (each.repeat(counts[blocks]) for each in (scores, present))
        for name, measure in MEASURES.items():
            slack = 0.02 if name == "boyce" else 1e-9
            assert found[name][draw] == pytest.approx(measure(own[yes], own[~yes]), abs=slack)


def test_the_interval_holds_the_true_auc_though_the_sites_of_a_block_are_alike():
    rng, held = np.random.default_rng(0), []
    sites = pd.DataFrame({"latitude": 0.0, "longitude": 0.0, "block": np.arange(600) // 40})
    present = np.arange(600) % 4 == 0
    for _ in range(100):
        scores = rng.normal(present * rng.normal(1, 0.75, 15).repeat(40))
        found = {"auc": MEASURES["auc"](scores[present], scores[~present])}
        bounds = Intervals(sites, 100).of_species(found, scores, present, ~present)
        held.append(bounds["auc_low"] < 0.7339 < bounds["auc_high"])  # Φ(1 / √(2 + 0.75²))
    assert 0.9 <= np.mean(held) < 1


SOUND = {"presences": 80} | {
    f"{split}_{key}": value
    for split in ("cv", "region", "warm")
    for key, value in {"auc": 0.8, "auc_low": 0.7, "auc_high": 0.9, "position_auc": 0.7}.items()
}


@pytest.mark.parametrize(
    ("changes", "verdict", "reason"),
    [
        ({}, "good for transfer", "0.80 (0.70 to 0.90), against 0.70 by position"),
        ({"warm_auc": np.nan}, "good for transfer", "warm end could not be tested"),
        ({"warm_auc": 0.6}, "good for transfer", "be careful with warming"),
        ({"warm_auc": 0.4, "warm_auc_high": 0.6}, "good for today", "no better than chance"),
        ({"region_auc": 0.69}, "good for today", "below 0.7"),
        ({"region_auc_low": 0.5}, "good for today", "may be chance"),
        ({"region_position_auc": 0.81}, "good for today", "position alone reaches 0.81"),
        ({"cv_position_auc": 0.9}, "good for today", "its records cluster"),
        ({"region_auc": np.nan}, "good for today", "could not be tested"),
        ({"presences": 9}, "not to be used", "too few presences"),
        ({"cv_auc": 0.6}, "not to be used", "below 0.7"),
        ({"cv_auc_low": np.nan}, "not to be used", "rests on one block"),
        ({"test_auc": 0.6}, "not to be used", "On the survey"),
    ],
)
def test_a_verdict_follows_the_documented_rules(changes, verdict, reason):
    found = judge(SOUND | changes, Standard(), surveyed=True)
    assert found.verdict == verdict and reason in found.reason
    assert (found.transfer == "not to be used") == (verdict != "good for transfer")


def test_variables_that_vary_together_are_grouped_whatever_their_sign_or_skew():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 500))
    table = pd.DataFrame(
        {"a": a, "b": b, "cold": -np.exp(2 * a), "c": c, "d": b + noise / 2, "e": 1}
    )
    assert groups_of(correlations(table)) == [["a", "cold"], ["b", "d"], ["c"], ["e"]]


def test_mess_is_its_definition_worked_by_hand():
    reference = pd.DataFrame({"heat": np.arange(1.0, 11), "rain": np.arange(10.0, 0, -1) ** 2})
    places = pd.DataFrame(
        [(5.5, 30), (2.5, 30), (5.5, 70), (-8, 30), (11, 199)], columns=[*reference]
    )
    # At the median; with 20% below; with 80% below; one range under the least; one over the most.
    expected = [[100, 1], [40, 1], [40, 2], [-100, 1], [-100, 2]]
    np.testing.assert_allclose(Novelty(reference)(places)[:, :2], expected)


def test_a_new_combination_of_familiar_values_is_seen():
    heat, noise = np.random.default_rng(0).normal(size=(2, 300))
    reference = pd.DataFrame({"heat": heat, "rain": heat + 0.3 * noise})
    places = pd.DataFrame({"heat": [1.0, 1.0], "rain": [1.0, -1.0]})
    found, inverse = Novelty(reference)(places), np.linalg.inv(reference.cov())

    def squared(table):
        return np.array([mahalanobis(row, reference.mean(), inverse) ** 2 for row in table.values])

    np.testing.assert_allclose(found[:, 2], squared(places) / squared(reference).max())
    assert (found[:, 0] > 0).all() and found[0, 2] < 1 < found[1, 2]
    summed = Novelty(reference.assign(both=reference.sum(axis=1)))
    np.testing.assert_allclose(summed(places.assign(both=[2, 0]))[:, 2], found[:, 2])
