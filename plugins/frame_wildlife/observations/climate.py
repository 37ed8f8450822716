"""Judging new layers or rows against the training climate, and telling the user the verdict."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch

import frame
from frame_wildlife.observations.coarsening import SHARED_KM, square_centres
from frame_wildlife.observations.columns import POSITION
from frame_wildlife.observations.context import ContextEncoder
from frame_wildlife.observations.home import Home, describe_home
from frame_wildlife.rasters.layers import Rasters

PROBES_A_SIDE, SAMPLES_A_SIDE = 16, 64
SAME = 0.005  # In deviations of a variable: a layer that differs by less is the same one.
SAME_SOURCE = 0.05  # A column that is this near to a layer was taken from it, and rounded.
CHECKED_ROWS = 500
ROWS_AT_ONCE = 8192


class Climate:
    """Whether data has the climate of a run's training, from that run's `facts`.

    Layers are compared with the training layers at fixed points, which shows any change. Columns
    of a table can only be compared with what is usual in each district.
    """

    def __init__(self, facts: Mapping[str, Any]) -> None:
        self.encoder = ContextEncoder(facts["context_statistics"])
        self.home, self.probes = Home(facts["home"]), facts["home"]["probes"]

    def change(
        self, rasters: Rasters | None, mapped: Collection[str], context: np.ndarray | None = None
    ) -> str:
        """What differs from training, or "". The variables not `mapped` are those of `context`."""
        gaps = self._layer_gaps(rasters, mapped) if rasters else {}
        if changed := [name for name, gap in gaps.items() if gap > SAME]:
            return ", ".join(changed)
        if len(gaps) == len(self.encoder.quantities):
            return ""
        if rasters and set(self.encoder.variables) <= set(mapped):
            places = _lattice(self.encoder, SAMPLES_A_SIDE)
            context = self.encoder.encode(_read(rasters, places, self.encoder.variables).dropna())
        if context is None or not len(context):
            return ""
        tallies = [self.home.tally(part) for part in torch.tensor(context).split(ROWS_AT_ONCE)]
        counts, sums, products = (torch.stack(each).sum(0) for each in zip(*tallies, strict=True))
        if self.home.strangeness(counts, sums, products) <= 1:
            return ""
        shift = torch.linalg.lstsq(self.home.whitening.T, sums.sum(0)[:, None]).solution
        return "chiefly " + self.encoder.quantities[int(shift.abs().argmax())]

    def at_home(self, context: np.ndarray, change: str | bool) -> np.ndarray:
        """[N] float32: the say that position has in each row, from 0 to 1."""
        if change or not len(context):
            return np.zeros(len(context), np.float32)
        parts = torch.tensor(context).split(ROWS_AT_ONCE)
        return torch.cat([self.home.nearness(part) for part in parts]).numpy()

    def _layer_gaps(self, rasters: Rasters, mapped: Collection[str]) -> dict[str, float]:
        if not (names := [name for name in self.probes if name in mapped]):
            return {}
        then = pd.DataFrame(self.probes, dtype=float)
        return _gaps(self.encoder, _read(rasters, probe_places(self.encoder), names), then, names)


def describe_climate(
    encoder: ContextEncoder, training: pd.DataFrame, context: np.ndarray, rasters: Rasters | None
) -> dict[str, Any]:
    """The fact `home`, from the training rows and their `context`."""
    probes = {}
    if rasters and (layers := [name for name in encoder.quantities if rasters.find(name)]):
        rows = training.iloc[:: len(training) // CHECKED_ROWS + 1].reset_index(drop=True)
        gaps = _gaps(encoder, _read(rasters, rows[POSITION].to_numpy().T, layers), rows, layers)
        for name in (name for name, gap in gaps.items() if gap <= SAME_SOURCE):
            step = encoder.statistics[name]["std"] * SAME / 2
            values = _read(rasters, probe_places(encoder), [name])[name].astype(float)
            rounded = ((values / step).round() * step).round(12)
            probes[name] = [None if np.isnan(each) else each for each in rounded]
    columns = [encoder.columns.index(name) for name in encoder.quantities]
    return describe_home(context, columns) | {"probes": probes}


def tell_answer(change: str, away: int, count: int, what: str) -> None:
    """Say which answer `count` places get, of which `away` lie outside the training region."""
    if change:
        frame.note(
            f"The {what} have another climate than the training data ({change}), so they are scored"
            " by their environment alone."
        )
    elif away == count:
        frame.note(
            f"The {what} lie outside the training region, so they are scored by their environment"
            " alone."
        )
    else:
        rest = f" The {away:,} outside that region are scored by their environment alone."
        frame.note(
            f"The {what} have the climate and region of the training data, so the model may use"
            f" their position too.{rest if away else ''}"
        )


def _lattice(encoder: ContextEncoder, side: int) -> np.ndarray:
    """[2, side²]: points over the training range of position."""
    ranges = [encoder.statistics[name] for name in POSITION]
    shares = (np.arange(side) + 0.5) / side
    steps = [each["min"] + shares * (each["max"] - each["min"]) for each in ranges]
    return np.reshape(np.meshgrid(*steps), (2, -1))


def probe_places(encoder: ContextEncoder) -> np.ndarray:
    """Centres of squares, or those that have data would outline a small study area."""
    latitude, longitude = _lattice(encoder, PROBES_A_SIDE)
    return np.unique(square_centres(latitude, longitude, SHARED_KM), axis=1)


def _read(rasters: Rasters, places: np.ndarray, names: list[str]) -> pd.DataFrame:
    latitude, longitude = places
    found = rasters.environment(latitude, longitude, names)
    return found.assign(latitude=latitude, longitude=longitude)


def _gaps(
    encoder: ContextEncoder, one: pd.DataFrame, other: pd.DataFrame, names: list[str]
) -> dict[str, float]:
    """The root mean square difference, in deviations, of the variables that both have somewhere."""
    squares = ((one[names].astype(float) - other[names].astype(float)) ** 2).mean().dropna()
    return {str(n): each**0.5 / encoder.statistics[str(n)]["std"] for n, each in squares.items()}
