"""Intervals for the measures, from drawing whole blocks of land again.

Each block is tallied once, by steps of the score, so a draw costs the same for any number of sites.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from frame_wildlife.observations import POSITION
from frame_wildlife.suitability.measures import boyce_windows
from frame_wildlife.tables.splits import block_side, spatial_blocks

STEPS = 256
MOST_BLOCKS = 1000  # More are drawn several at a time, which bounds the cost.
LIMITS = {"auc": (0, 1), "tss": (0, 1), "boyce": (-1, 1)}


class Intervals:
    """For the scores of these `sites`. All species share the draws, so their mean has one too."""

    def __init__(self, sites: pd.DataFrame, draws: int) -> None:
        latitude, longitude = sites[POSITION].to_numpy(float).T
        given = "block" in sites and sites["block"].notna().all()
        side = 0 if given else block_side(latitude, longitude)
        blocks = sites["block"] if given else spatial_blocks(latitude, longitude, side)
        self.blocks = pd.factorize(blocks, sort=True)[0] % MOST_BLOCKS
        count = self.blocks.max() + 1
        self.times = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), draws)
        self._shifts: dict[str, list[np.ndarray]] = {name: [] for name in LIMITS}
        self._held: set[int] = set()

    def of_species(
        self, found: dict[str, float], scores: np.ndarray, present: np.ndarray, absent: np.ndarray
    ) -> dict[str, float]:
        """`NAME_low` and `NAME_high` for each measure that was `found` on these sites."""
        known, held = present | absent, set(np.unique(self.blocks[present]))
        draws = redrawn(scores[known], present[known], self.blocks[known], self.times)
        self._held |= held
        for name, each in draws.items():
            if np.isfinite(each).any():
                self._shifts[name].append(np.nan_to_num(each - np.nanmean(each)))
        return _bounds(found, draws, len(held))

    def of_mean(self, found: dict[str, float]) -> dict[str, float]:
        """Likewise for the mean of all species so far."""
        draws = {
            name: np.mean(each or [np.full(1, np.nan)], 0) for name, each in self._shifts.items()
        }
        return _bounds(found, draws, len(self._held))


def redrawn(
    scores: np.ndarray, present: np.ndarray, blocks: np.ndarray, times: np.ndarray
) -> dict[str, np.ndarray]:
    """Each measure in each draw of `times`, or NaN. The sites that are not `present` are absent."""

    def tallies(edges: np.ndarray) -> list[np.ndarray]:
        """For the presences and the absences, the count below each edge and in all: [draws, K]."""
        width = len(edges) + 1
        cells = blocks * width + edges.searchsorted(scores, "right")
        counts = (
            np.bincount(cells[s], minlength=times.shape[1] * width) for s in (present, ~present)
        )
        return [times @ each.reshape(-1, width).cumsum(1).astype(float) for each in counts]

    with np.errstate(invalid="ignore", divide="ignore"):
        cuts = np.unique(np.quantile(scores[present], np.linspace(0, 1, STEPS), method="lower"))
        missed, excluded = (each / each[:, -1:] for each in tallies(cuts))
        found = {
            "auc": (np.diff(missed) * excluded[:, :-1]).sum(1),
            "tss": (excluded - missed).max(1),
        }
        starts, ends = boyce_windows(scores.min(), scores.max())
        edges = np.sort(np.r_[starts, ends])
        yes, no = (
            each[:, edges.searchsorted(ends)] - each[:, edges.searchsorted(starts)]
            for each in tallies(edges)
        )
        return found | {"boyce": _trend(yes / (yes + no))}


def _bounds(found: dict[str, float], draws: dict[str, np.ndarray], blocks: int) -> dict[str, float]:
    """At 95%, by Student's t for the number of `blocks` that hold presences. One gives NaN."""
    bounds = {}
    for name, score in found.items():
        known, reach = draws[name][np.isfinite(draws[name])], np.nan
        if blocks > 1 and len(known) > 1:
            reach = stdtrit(blocks - 1, 0.975) * known.std() * np.sqrt(blocks / (blocks - 1))
        ends = np.clip([score - reach, score + reach], *LIMITS[name])
        bounds[f"{name}_low"], bounds[f"{name}_high"] = ends
    return bounds


def _trend(ratios: np.ndarray) -> np.ndarray:
    """Each row's rank correlation with its order. A run of equal ratios counts once."""
    counted = np.isfinite(ratios) & (np.diff(ratios, append=np.inf) != 0)
    ranks = np.where(counted, ratios, np.inf).argsort(1, kind="stable").argsort(1)
    gaps, count = (ranks - counted.cumsum(1) + 1) * counted, counted.sum(1)
    return 1 - 6 * (gaps**2).sum(1) / (count * (count**2 - 1))
