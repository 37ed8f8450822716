"""The intervals of `frame assess`, in simulations whose true Rank-1 is known."""

import numpy as np
import pandas as pd
import pytest

from frame_wildlife.catalog.assess import gain_interval, share_interval


def trials(rng, animals, mean, alike):
    """Each animal has a chance of its own, and from 2 to 12 photos."""
    owners = np.arange(animals).repeat(rng.integers(2, 13, animals))
    chances = rng.beta(mean * alike, (1 - mean) * alike, animals)[owners]
    return pd.Series(rng.random(len(owners)) < chances).astype(float), pd.Series(owners)


@pytest.mark.parametrize("animals", [4, 9, 40])
@pytest.mark.parametrize(("mean", "alike"), [(0.5, 1), (0.75, 4), (0.9, 1), (0.97, 20)])
def test_the_interval_holds_the_true_share_even_with_few_animals(animals, mean, alike):
    rng = np.random.default_rng(0)
    low, high = np.array([share_interval(*trials(rng, animals, mean, alike)) for _ in range(300)]).T
    assert np.mean((low <= mean) & (mean <= high)) >= 0.94
    assert np.mean(high - low) < 1.3 * 2 * 1.96 * np.sqrt(0.25 / animals)


@pytest.mark.parametrize("animals", [4, 9, 40])
def test_the_interval_of_a_gain_holds_it_too(animals):
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        better, owners = trials(rng, animals, 0.2, 2)
        low, high = gain_interval(better - (rng.random(len(owners)) < 0.05), owners)
        held.append(low <= 0.15 <= high)
    assert np.mean(held) >= 0.94
