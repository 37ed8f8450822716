"""Maps of species, made one window at a time."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import rasterio

import frame
from frame_wildlife.mapping.cells import Bounds, Cells
from frame_wildlife.mapping.layers import Layer, Writer
from frame_wildlife.mapping.picture import Panel, Picture, is_picture
from frame_wildlife.mapping.scoring import Scorer, Scores
from frame_wildlife.observations.climate import tell_answer
from frame_wildlife.suitability.thresholds import read_thresholds

PANELS = 12
# GDAL would otherwise keep what it has read, up to 5% of the memory. Windows of variables need
# room for a whole row of each file's strips.
PATCH_CACHE, WINDOW_CACHE = 16 * 2**20, 256 * 2**20


def map_species(
    run: frame.Run | str | Path,
    data: str | Path,
    species: str | Sequence[str] | None = None,
    *,
    out: str | Path,
    overrides: frame.Overrides = (),
    cell: float | None = None,
    bounds: Bounds | None = None,
    threshold: str | float | None = None,
    spread: bool = False,
    overwrite: bool = False,
    plugins: frame.Plugins = (),
) -> list[Path]:
    """Map these species, or all of the run's, over the rasters at `data`. Gives the files written.

    `out` has a band for each species. Beside it go `.outside.tif`, which marks extrapolation, and
    `.png`; with a `threshold` (a rule's name or a score), `.range.tif` and `.richness.tif`; and
    with `spread`, `.spread.tif`. `cell` is in metres, and `bounds` in degrees, from west to north.
    """
    out = Path(out)
    if out.suffix.lower() not in (".tif", ".tiff"):
        raise frame.FrameError(f"--out names a GeoTIFF, such as {out.stem or 'map'}.tif")
    run = run if isinstance(run, frame.Run) else frame.load(run, plugins=plugins)
    scorer = Scorer(run, Path(data), species, overrides, spread)
    cuts = None if threshold is None else _cuts(scorer, threshold)
    cells = Cells(scorer.footprint(), cell, bounds, scorer.default_cells())

    possible = _layers(out, scorer.species)
    wanted = {"spread": spread, "range": cuts is not None, "richness": cuts is not None}
    layers = {name: layer for name, layer in possible.items() if wanted.get(name, True)}
    png = out.with_suffix(".png")
    check = partial(frame.check_output, inputs=scorer.sources(), overwrite=overwrite)
    for layer in layers.values():
        check(layer.file, layer.is_ours)
    check(png, partial(is_picture, beside_a_map=layers["score"].is_ours(out)))

    picture = Picture(cells, _panels(scorer, cuts is not None))
    cache = PATCH_CACHE if scorer.imagery else WINDOW_CACHE
    # No file takes its place until all are known to be whole.
    with rasterio.Env(GDAL_CACHEMAX=cache), ExitStack() as stack:
        writers = {}
        for name, layer in layers.items():
            scratch = stack.enter_context(frame.atomic(layer.file))
            writers[name] = stack.enter_context(closing(Writer(layer, scratch, cells)))
        _fill(writers, picture, scorer, cells, cuts)
        for writer in writers.values():
            writer.verify()
        picture.save(stack.enter_context(frame.atomic(png)), _heading(scorer))

    if scorer.climate:
        tell_answer(scorer.change, scorer.away, int(picture.counts.sum()), "map's cells")
    if beyond := +scorer.beyond:
        counts = ", ".join(f"{count:,} in {name}" for name, count in beyond.most_common())
        frame.note(
            f"{picture.outside.sum():,.0f} of {picture.counts.sum():,.0f} scored cells lie outside"
            f" the training range, where the model extrapolates: {counts}."
        )
    for name, layer in possible.items():
        if name not in layers and layer.is_ours(layer.file):
            frame.note(f"{layer.file} is left from an earlier map, and does not belong to this.")
    return [*(layer.file for layer in layers.values()), png]


def _cuts(scorer: Scorer, threshold: str | float) -> np.ndarray:
    """[2, species]: the thresholds at home, and those of the answer without position."""
    sides = (False, scorer.climate is not None)
    return np.stack(
        [read_thresholds(scorer.run, threshold, scorer.species, away) for away in sides]
    )


def _layers(out: Path, species: list[str]) -> dict[str, Layer]:
    beside = {
        "outside": ("uint8", ["outside the training range"]),
        "spread": ("float32", species),
        "range": ("uint8", species),
        "richness": ("uint16", ["richness"]),
    }
    return {"score": Layer(out, "float32", species)} | {
        name: Layer(out.with_suffix(f".{name}{out.suffix}"), *content)
        for name, content in beside.items()
    }


def _fill(
    writers: dict[str, Writer],
    picture: Picture,
    scorer: Scorer,
    cells: Cells,
    cuts: np.ndarray | None,
) -> None:
    total = cells.count()
    frame.note(
        f"Scoring up to {total:,} cells of {cells.metres:,.6g} m, in a map of {cells.width:,} by"
        f" {cells.height:,}. --cell sets their size."
    )
    with frame.track(label="mapping", total=total) as bar:
        for part in cells.parts():
            if (found := scorer(cells, part, bar.update)) is None:
                continue
            values = _values(found, cuts)
            for name, writer in writers.items():
                writer.write(found.part, values[name])
            shown = [found.scores[:, :PANELS], *([] if cuts is None else [values["richness"]])]
            picture.add(found.part, np.hstack(shown)[:, : len(picture.panels)], found.outside)
    for reason, count in (+scorer.gaps).items():
        frame.note(f"{count:,} cells have no score: {reason}.")
    if not picture.counts.any():
        raise frame.FrameError("no cell's centre has data in every layer; try a smaller --cell")


def _values(found: Scores, cuts: np.ndarray | None) -> dict[str, np.ndarray]:
    values = {"score": found.scores, "outside": found.outside[:, None], "spread": found.spread}
    if cuts is not None:
        at_home = found.at_home[:, None]
        values["range"] = found.scores >= at_home * cuts[0] + (1 - at_home) * cuts[1]
        values["richness"] = values["range"].sum(1, keepdims=True)
    return values


def _panels(scorer: Scorer, richness: bool) -> list[Panel]:
    scale = ("suitability", 1) if scorer.suitability else ("share among the run's species", None)
    panels = [Panel(name, *scale) for name in scorer.species[:PANELS]]
    if richness and len(scorer.species) > 1:
        panels.append(Panel("Richness", "species at or above their thresholds"))
    return panels


def _heading(scorer: Scorer) -> str:
    run, remarks = scorer.run, []
    with suppress(frame.FrameError):  # A map does not need the plugin that read the training data.
        if run.registry.find("dataset", run.recipe["data"]["use"]).load().simulated:
            remarks.append("Trained on simulated data.")
    if scorer.change:
        remarks.append("Another climate than in training: scored by the environment alone.")
    if len(scorer.species) > PANELS:
        remarks.append(f"The first {PANELS} of {len(scorer.species):,} species.")
    return " ".join(remarks)
