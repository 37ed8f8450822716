"""Finding the scenarios among the layers of the future, each with all of a run's variables."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import frame
from frame_wildlife.mapping.inputs import data_options, into_units_of, open_rasters
from frame_wildlife.observations.context import ContextEncoder
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.rasters.names import is_bioclimatic, period_in

MOST_SCENARIOS = 30
DEPTH = 5  # CHELSA keeps a file under its period, model, pathway and kind.


class Scenario(NamedTuple):
    name: str
    stem: str
    """What the names of its files begin with."""
    period: str
    rasters: Rasters
    unchanged: list[str]
    """The variables that it lacks, which stay as they are today."""


def find_scenarios(
    run: frame.Run, futures: Sequence[Path], today: Rasters, overrides: frame.Overrides
) -> list[Scenario]:
    if "data.rasters" in frame.override_keys(overrides):
        raise frame.FrameError(
            "data.rasters: give today's layers by --data, and others by --future"
        )
    found = [each for path in futures for each in _scenarios_at(run, path, today, overrides)]
    if not 0 < len(found) <= MOST_SCENARIOS:
        raise frame.FrameError(
            f"one command maps 1 to {MOST_SCENARIOS} scenarios, and --future has {len(found):,}"
        )
    named: list[Scenario] = []
    for scenario in found:
        name = scenario.name
        if sum(other.name == name for other in found) > 1:
            path = scenario.rasters.path.resolve()
            name = f"{path.parent.name if name == path.stem else path.stem} {name}"
        stem = re.sub(r"[^\w-]+", "_", name).strip("_-")[:80] or "future"
        taken = {"today", "agreement", *(each.stem.casefold() for each in named)}
        if stem.casefold() in taken:
            name, stem = f"{name} ({len(named) + 1})", f"{stem}_{len(named) + 1}"
        named.append(scenario._replace(name=name, stem=stem))
    return named


def _scenarios_at(
    run: frame.Run, path: Path, today: Rasters, overrides: frame.Overrides
) -> Iterator[Scenario]:
    variables = ContextEncoder(run.facts["context_statistics"]).variables
    options = data_options(run, path, overrides)
    whole = open_rasters(run, path, options, DEPTH)
    if not (scenarios := whole.scenarios(variables)):
        has = ", ".join(dict.fromkeys(band.variable for band in whole.bands)) or "no usable raster"
        raise frame.FrameError(
            f"--future: {path} has none of the run's variables ({', '.join(variables)}), but {has};"
            f" name each file as its variable, such as {variables[0]}.tif"
        )
    for label, rasters in scenarios.items():
        name = label or (path.resolve().stem if path.is_file() else path.resolve().name)
        lacking = [each for each in variables if not rasters.find(each)]
        # Soil may stay as it is, but half of one climate with half of another is neither.
        if climate := [each for each in lacking if is_bioclimatic(each)]:
            raise frame.FrameError(
                f"the scenario '{name}' has no layer of {', '.join(climate)}; add those, or train"
                " without them by data.environment=[...]"
            )
        into_units_of(run, rasters, options)
        rasters.borrow(today, lacking)
        if lacking:
            frame.note(f"'{name}' has no layer of {', '.join(lacking)}, so today's are used.")
        yield Scenario(
            name, "", period_in(name) or period_in(path.resolve().name), rasters, lacking
        )
