"""Catching new layers that are in other units than a run's, such as °C for tenths of a degree."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

import frame
from frame_wildlife.observations.climate import probe_places
from frame_wildlife.observations.context import ContextEncoder
from frame_wildlife.rasters.geotiff import Tags
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.rasters.names import warmth_among
from frame_wildlife.rasters.products import KELVIN

LEAST_PLACES, SCATTERED = 8, 200
SLACK = 1.6  # No change of climate alters a variable's spread by 10 / SLACK times.
WARMING = 25  # Nor does any warm a place by this many degrees.

Tagged = Mapping[str, Mapping[str, Any]]


def match_units(
    facts: Mapping[str, Any], rasters: Rasters, names: Collection[str], trained: Tagged, now: Tagged
) -> None:
    """Convert the layers of known products into the run's units, and refuse others that differ.

    `trained` are the run's `data.tags`. Where those of `now` differ, the user has said what is so.
    """
    encoder, faults, advice = ContextEncoder(facts["context_statistics"]), [], []
    probes = facts.get("home", {}).get("probes", {})
    latitude, longitude = probe_places(encoder)
    for name in (name for name in encoder.quantities if name in names):
        inherited = _scaling(trained, name, rasters)
        if _scaling(now, name, rasters) not in ({}, inherited):
            continue
        values = rasters.environment(latitude, longitude, [name])[name].to_numpy()
        then = np.array(probes.get(name, np.full(len(values), np.nan)), float)
        is_heat = warmth_among([name]) is not None
        if (paired := np.isfinite(values + then)).sum() >= LEAST_PLACES:
            factor, shift = _from_pairs(then[paired], values[paired], is_heat)
        elif is_heat or inherited:
            values = values if np.isfinite(values).sum() >= LEAST_PLACES else _sample(rasters, name)
            factor, shift = _from_moments(encoder.statistics[name], values, is_heat)
        else:
            continue
        if (factor, shift) == (1, 0):
            continue
        tiles = rasters.layer(name).tiles
        raster, (band,) = tiles[0]
        scale, offset = raster.scales[band - 1], raster.offsets[band - 1]
        right = Tags(scale=scale * factor, offset=offset * factor + shift)
        if paired.sum() >= LEAST_PLACES and (product := rasters.product(name)):
            for tile in tiles:
                tile.raster.override(right, tile.bands)
            added = f", and then {shift:+g}" if shift else ""
            frame.note(f"{name} of {product} is put into the run's units: times {factor:g}{added}.")
            continue
        low, high = (np.array([np.nanmin(values), np.nanmax(values)]) - offset) / scale
        known, keys = encoder.statistics[name], f"data.tags.{name}"
        applied = " ".join(f"{keys}.{key}={value:g}" for key, value in inherited.items())
        faults.append(
            f"{name} runs from {low:.4g} to {high:.4g} in {raster.file.name}, and ran from"
            f" {known['min']:g} to {known['max']:g} in training"
            + (f", where the run's {applied} applied, as it would here" if applied else "")
        )
        advice += [f"{keys}.scale={right.scale:g}"]
        advice += [f"{keys}.offset={right.offset:g}"] * bool(shift or offset)
    if faults:
        raise frame.FrameError(
            f"the layers of {rasters.path} seem to be in other units than the run's:\n  "
            + "\n  ".join(faults)
            + f"\nTo convert them, add: {' '.join(advice)}\nA scale that you give is not checked."
        )


def _scaling(tags: Tagged, name: str, rasters: Rasters) -> dict[str, float]:
    own = [each for key, each in tags.items() if rasters.find(key) == rasters.find(name)]
    pairs = (pair for each in own for pair in each.items())
    return {key: value for key, value in pairs if key in ("scale", "offset") and value is not None}


def _sample(rasters: Rasters, name: str) -> np.ndarray:
    latitude, longitude = rasters.layer(name).scatter(SCATTERED, np.random.default_rng(0))
    return rasters.environment(latitude, longitude, [name])[name].to_numpy()


def _from_pairs(then: np.ndarray, now: np.ndarray, is_heat: bool) -> tuple[float, float]:
    """The factor and the shift that turn `now` into the units of `then`, at the same places."""
    if not (then.std() and now.std()) or np.corrcoef(then, now)[0, 1] < 0.5:
        return 1, 0
    factor = _power_of_ten(then.std() / now.std(), SLACK)
    return factor, _kelvin(then.mean() - factor * now.mean()) if is_heat else 0


def _from_moments(known: Mapping[str, Any], now: np.ndarray, is_heat: bool) -> tuple[float, float]:
    """With no places in common, both the level and the spread must speak for another unit."""
    now = now[np.isfinite(now)]
    if len(now) < LEAST_PLACES or not (now.std() and now.mean()):
        return 1, 0
    factor = _power_of_ten(known["mean"] / now.mean(), SLACK)
    if factor != 1 and factor == _power_of_ten(known["std"] / now.std(), 3):
        return factor, 0
    in_degrees = min(abs(known["mean"]), abs(now.mean())) < 40 and max(known["std"], now.std()) < 20
    return 1, _kelvin(known["mean"] - now.mean()) if is_heat and in_degrees else 0


def _power_of_ten(ratio: float, slack: float) -> float:
    nearest = 10.0 ** round(np.log10(ratio)) if ratio > 0 else 1.0
    return nearest if 1 / slack < ratio / nearest < slack else 1.0


def _kelvin(gap: float) -> float:
    return float(np.sign(gap)) * KELVIN if abs(abs(gap) - KELVIN) < WARMING else 0
