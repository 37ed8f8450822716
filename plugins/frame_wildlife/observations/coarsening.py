"""Rounding what a model learns and stores, so that its files lead nobody to a site."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

import frame
from frame_wildlife.observations.columns import POSITION
from frame_wildlife.tables.splits import KM_PER_DEGREE

SHARED_KM = 10.0
"""A file that is passed on holds no finer position."""
STEPS = 16  # To a standard deviation. A site's exact value could be looked up in a public raster.

Statistics = dict[str, dict[str, Any]]


def square_centres(latitude: np.ndarray, longitude: np.ndarray, km: float) -> np.ndarray:
    """[2, N]: the centre of each point's square, in a fixed grid whose sides are at least `km`."""
    height = _side(km)
    north = (np.floor(latitude / height) + 0.5) * height
    width = _width(np.abs(north) + height / 2, km)
    east = (np.floor(longitude / width) + 0.5) * width
    return np.array([north.clip(-90, 90), east.clip(-180, 180)]).round(6)


def tell_few_squares(centres: np.ndarray, km: float) -> None:
    """`centres` [N, 2] are those of the training sites' squares."""
    counts = np.sort(np.unique(centres, axis=0, return_counts=True)[1])
    if (share := counts[-2:].sum() / len(centres)) >= 0.9:
        frame.note(
            f"{share:.0%} of the training sites lie in one or two squares of {km:g} km, so the"
            " model learns little from where they are. With data.position_km=0 it learns exact"
            " places, and its files then show the study area."
        )


def with_wide_ranges(statistics: Mapping[str, Mapping[str, Any]]) -> Statistics:
    """Each `min` and `max` is some site's own value, and so is moved outwards to a round one."""
    furthest = max(abs(statistics["latitude"][end]) for end in ("min", "max"))
    sides = {"latitude": _side(SHARED_KM), "longitude": float(_width(furthest, SHARED_KM))}
    found = {name: dict(known) for name, known in statistics.items()}
    for name, known in found.items():
        if "mean" in known:
            step = sides.get(name) or _round_step(known["std"])
            known["min"] = round(math.floor(round(known["min"] / step, 9)) * step, 12)
            known["max"] = round(math.ceil(round(known["max"] / step, 9)) * step, 12)
    return found


def with_round_moments(statistics: Mapping[str, Mapping[str, Any]], km: float) -> Statistics:
    """With few sites, or close ones, an exact mean and deviation would give them away."""
    found = {name: dict(known) for name, known in statistics.items()}
    for name, known in found.items():
        if "mean" in known:
            std = float(f"{known['std']:.2g}")
            known["std"] = max(std, _side(km)) if name in POSITION else std
            step = _side(km) if name in POSITION else std / STEPS
            known["mean"] = round(round(known["mean"] / step) * step, 12)
    return found


def _side(km: float) -> float:
    """In degrees, and round: 0.1 for 10 km."""
    exact = km / KM_PER_DEGREE
    step = 10.0 ** math.floor(math.log10(exact))
    return round(math.ceil(exact / step / 2) * 2 * step, 12)


def _width(latitude: np.ndarray | float, km: float) -> np.ndarray:
    """The degrees of longitude that span `km` at this latitude, as a whole number of half sides."""
    exact = km / KM_PER_DEGREE / np.cos(np.radians(np.minimum(latitude, 89)))
    return np.ceil(exact / _side(km) * 2) * _side(km) / 2


def _round_step(std: float) -> float:
    return 10.0 ** math.floor(math.log10(std / 8))
