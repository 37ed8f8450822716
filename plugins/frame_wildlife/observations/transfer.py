"""The tests of transfer: each quarter of a species' area is held out in turn, and its warm end."""

from typing import Any

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations.globe import unwrapped
from frame_wildlife.observations.sites import Sites
from frame_wildlife.rasters.names import variable_key, warmth_among

REGION, WARM = "region", "warm"
WARM_SHARE = 0.2
ROWS_AT_ONCE = 20_000  # Each takes several floats for each species.
SCORED_SITES, SCORED_PRESENCES = 30_000, 100  # Of more sites, so many are scored.


def plan_transfer(quantities: list[str], named: str | None) -> dict[str, Any]:
    """The facts `trials`, which has the kind of each, and `warmth`."""
    if named and not (named := {variable_key(n): n for n in quantities}.get(variable_key(named))):
        raise frame.FrameError(f"data.warmth: choose from {', '.join(quantities)}")
    warmth = named or warmth_among(quantities) or ""
    frame.note(
        "Transfer is tested on each quarter of a species' area in turn"
        + (
            f", and on the warmest fifth of its records by {warmth}; data.warmth chooses that."
            if warmth
            else ". No variable is named as a temperature, so the warm end is not tested;"
            " data.warmth=NAME names one."
        )
    )
    return {"trials": [REGION] * 4 + [WARM] * bool(warmth), "warmth": warmth}


class Trials:
    """Which trial holds each row out, for each species. `rows` are those of training.

    A species' area is cut into west and east at the median of its presences, and each half into
    south and north at its own. So a narrow range is tested as a wide one is.
    """

    def __init__(self, table: pd.DataFrame, rows: np.ndarray, sites: Sites, warmth: str) -> None:
        self._north, self._east = table["latitude"].to_numpy(), table["longitude"].to_numpy()
        self._warmth = table[warmth].to_numpy(float) if warmth else None
        rows = rows[np.unique(sites.numbers[rows], return_index=True)[1]]
        rows = np.random.default_rng(0).permutation(rows)
        own = [rows[column] for column in sites.present[sites.numbers[rows]].T]
        self._meridian, *self._parallels, self._warm = np.array([*map(self._cuts, own)]).T
        self.scored = np.zeros(len(table), bool)
        """The rows on which the trials are scored."""
        self.scored[np.concatenate([rows[:SCORED_SITES], *(r[:SCORED_PRESENCES] for r in own)])] = 1

    def marks(self, rows: int | np.ndarray) -> dict[str, np.ndarray]:
        """For each kind, [rows, species]: the number of the trial that holds it out, or -1."""
        if isinstance(rows, np.ndarray) and len(rows) > ROWS_AT_ONCE:
            parts = [self.marks(part) for part in np.array_split(rows, 2)]
            return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        east = (self._east[rows, None] - self._meridian + 180) % 360 > 180
        north = self._north[rows, None] > np.where(east, *self._parallels)
        found = {REGION: 2 * east.astype(np.int8) + north}
        if self._warmth is not None:
            found[WARM] = (self._warmth[rows, None] > self._warm).astype(np.int8) - 1
        return found | {"in_trials": np.array(self.scored[rows])}

    def _cuts(self, own: np.ndarray) -> list[float]:
        """The meridian, the parallels east and west of it, and where the warm end begins."""
        if not len(own):
            return [0, 0, 0, np.inf]
        north, east = self._north[own], unwrapped(self._east[own])
        halves = east > (meridian := np.median(east)), east <= meridian
        parallels = [np.median(north[half] if half.any() else north) for half in halves]
        warmth = pd.Series(np.nan if self._warmth is None else self._warmth[own])
        return [meridian, *parallels, warmth.quantile(1 - WARM_SHARE)]
