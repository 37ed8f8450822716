"""The rasters and pictures of a change of range, filled window by window."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from frame_wildlife.mapping.captions import band_tags, warning_of
from frame_wildlife.mapping.cells import Cells, Part
from frame_wildlife.mapping.change_table import BEYOND, CLASSES, UNSUITABLE
from frame_wildlife.mapping.layers import Layer, Writer, novelty_layer
from frame_wildlife.mapping.picture import Panel, Picture
from frame_wildlife.mapping.scenarios import Scenario
from frame_wildlife.suitability.novelty import Novelty
from frame_wildlife.suitability.verdicts import Verdict

SPECIES_DRAWN, SCENARIOS_DRAWN = 12, 8


def agreements(scenarios: list[Scenario]) -> dict[str, list[int]]:
    """For each map of agreement, the scenarios that it counts: all, and those of each period."""
    groups = defaultdict(list)
    for number, scenario in enumerate(scenarios):
        groups["agreement"].append(number)
        groups[f"agreement.{scenario.period or 'undated'}"].append(number)
    whole = groups["agreement"]
    return {k: v for k, v in groups.items() if len(v) > 1 and (k == "agreement" or v != whole)}


def change_layers(
    out: Path,
    species: list[str],
    scenarios: list[Scenario],
    verdicts: dict[str, Verdict],
    members: bool,
    novelty: Novelty | None,
) -> dict[str, Layer]:
    """By their names, less `.tif`."""

    def of_species(name: str, dtype: str, **more: str) -> dict[str, Layer]:
        tags = [band_tags(verdicts.get(each), transfer=True) | more for each in species]
        return {name: Layer(out / f"{name}.tif", dtype, species, tags)}

    codes = {f"VALUE_{code}": name for code, (name, _) in enumerate(CLASSES)}
    layers = of_species("today", "float32")
    for stem in (scenario.stem for scenario in scenarios):
        layers |= of_species(stem, "float32") | of_species(f"{stem}.change", "uint8", **codes)
        if members:
            unit = "percent of the members that give the cell the same class"
            layers |= of_species(f"{stem}.members", "uint8", UNIT=unit)
        if novelty:
            layers[f"{stem}.novelty"] = novelty_layer(out / f"{stem}.novelty.tif", novelty)
    for name in agreements(scenarios):
        layers |= of_species(name, "uint8", UNIT="percent of the scenarios with the cell in range")
    return layers


def picture_files(out: Path, species: list[str]) -> list[Path]:
    stems = [re.sub(r"[^\w-]+", "_", name).strip("_-")[:80] or "species" for name in species]
    again = pd.Series(stems).str.casefold().duplicated()
    stems = [f"{stem}_{at + 1}" if again[at] else stem for at, stem in enumerate(stems)]
    return [out / f"{stem}.png" for stem in stems[:SPECIES_DRAWN]]


class ChangeMaps:
    """Takes each window's results, scenario by scenario, and then its `agreement`."""

    def __init__(
        self,
        writers: dict[str, Writer],
        cells: Cells,
        scenarios: list[Scenario],
        verdicts: list[Verdict | None],
    ) -> None:
        self.writers, self.scenarios = writers, scenarios
        self.pictures = []
        for verdict in verdicts[:SPECIES_DRAWN]:
            warning = warning_of(verdict, transfer=True)
            panels = [Panel(each.name, classes=CLASSES) for each in scenarios[:SCENARIOS_DRAWN]]
            title = "Agreement on the future range"
            panels.append(Panel(title, "% of members and scenarios", 100))
            self.pictures.append(Picture(cells, [p._replace(warning=warning) for p in panels]))

    def write(self, name: str, part: Part, values: np.ndarray | None) -> None:
        if values is not None:
            self.writers[name].write(part, values)

    def change(self, scenario: int, part: Part, classes: np.ndarray, novel: np.ndarray) -> None:
        self.write(f"{self.scenarios[scenario].stem}.change", part, classes)
        for picture, own in zip(self.pictures, classes.T, strict=False):
            picture.focus(part.only((own != UNSUITABLE) & (own != BEYOND)))
            if scenario < SCENARIOS_DRAWN:
                picture.add(scenario, part, own, novel & (own != UNSUITABLE) & (own != BEYOND))

    def agreement(self, part: Part, in_range: np.ndarray, votes: np.ndarray) -> None:
        """Both are [scenarios, cells, species], and NaN where a scenario has no data."""
        for name, own in agreements(self.scenarios).items():
            known = np.isfinite(in_range[own, :, 0]).all(0)
            self.write(name, part.only(known), (100 * in_range[own][:, known].mean(0)).round())
        known = np.isfinite(votes[:, :, 0]).all(0)
        for picture, shares in zip(self.pictures, votes[:, known].mean(0).T, strict=False):
            picture.add(len(picture.panels) - 1, part.only(known), 100 * shares, False)
