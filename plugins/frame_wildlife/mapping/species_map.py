"""Maps of species, made one window at a time."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

import frame
from frame_wildlife.mapping import captions
from frame_wildlife.mapping.cells import Bounds, Cells
from frame_wildlife.mapping.inputs import chosen_species, data_options, into_units_of, open_rasters
from frame_wildlife.mapping.layers import Layer, Writer, novelty_layer, writing
from frame_wildlife.mapping.picture import Panel, Picture, is_picture
from frame_wildlife.mapping.scoring import Scorer, Scores
from frame_wildlife.observations.climate import tell_answer
from frame_wildlife.suitability.novelty import Novelty
from frame_wildlife.suitability.thresholds import read_thresholds
from frame_wildlife.suitability.verdicts import read_verdicts

PANELS = 12
OF_SPECIES = ("score", "spread", "range")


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
    clamp: bool = False,
    overwrite: bool = False,
    plugins: frame.Plugins = (),
) -> list[Path]:
    """Map these species, or all of the run's, over the rasters at `data`. Gives the files written.

    `out` has a band for each species. Beside it go `.outside.tif`, which marks extrapolation, and
    `.png`; for suitability, `.novelty.tif`; with a `threshold` (a rule's name or a score),
    `.range.tif` and `.richness.tif`; and with `spread`, `.spread.tif`. `cell` is in metres, and
    `bounds` in degrees, from west to north. `clamp` holds each variable to its training range.
    """
    out = Path(out)
    if out.suffix.lower() not in (".tif", ".tiff"):
        raise frame.FrameError(f"--out names a GeoTIFF, such as {out.stem or 'map'}.tif")
    run = run if isinstance(run, frame.Run) else frame.load(run, plugins=plugins)
    names, options = chosen_species(run, species), data_options(run, Path(data), overrides)
    into_units_of(run, rasters := open_rasters(run, Path(data), options), options)
    scorer = Scorer(run, rasters, names, spread=spread, clamp=clamp)
    novelty = Novelty.of_run(run) if scorer.suitability else None
    cuts = None if threshold is None else _cuts(scorer, threshold)
    cells = Cells(scorer.footprint(), cell, bounds, scorer.default_cells())

    possible = _layers(out, names)
    if novelty:
        possible["novelty"] = novelty_layer(out.with_suffix(f".novelty{out.suffix}"), novelty)
    wanted = {"spread": spread, "range": cuts is not None, "richness": cuts is not None}
    layers = {name: layer for name, layer in possible.items() if wanted.get(name, True)}
    png = out.with_suffix(".png")
    check = partial(frame.check_output, inputs=[data, *scorer.sources()], overwrite=overwrite)
    for layer in layers.values():
        check(layer.file, layer.is_ours)
    check(png, partial(is_picture, beside_a_map=layers["score"].is_ours(out)))

    picture = Picture(cells, _panels(scorer, cuts is not None))
    made = {"clamping": captions.CLAMPING[clamp]} | (
        {} if cuts is None else {"threshold": threshold}
    )
    verdicts = read_verdicts(run)
    with writing(layers, cells, made, bool(scorer.imagery)) as (writers, files):
        novel = _fill(writers, picture, scorer, cells, cuts, novelty)
        transfer = bool(scorer.change) or scorer.away == scorer.scored
        for name in writers.keys() & OF_SPECIES:
            writers[name].tag_bands([captions.band_tags(verdicts.get(n), transfer) for n in names])
        for at, name in enumerate(names[:PANELS]):
            warning = captions.warning_of(verdicts.get(name), transfer)
            picture.panels[at] = picture.panels[at]._replace(warning=warning)
        picture.save(files.enter_context(frame.atomic(png)), _heading(scorer))

    _tell(scorer, novel)
    captions.tell_unusable(names, verdicts, transfer)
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
    novelty: Novelty | None,
) -> int:
    """Gives the number of cells whose values are new only in their combination."""
    total, novel = cells.count(), 0
    frame.note(
        f"Scoring up to {total:,} cells of {cells.metres:,.6g} m, in a map of {cells.width:,} by"
        f" {cells.height:,}. --cell sets their size."
    )
    with frame.track(label="mapping", total=total) as bar:
        for part in cells.parts():
            if (found := scorer(cells, part, bar.update)) is None:
                continue
            values = _values(found, cuts)
            if novelty:
                values["novelty"] = novelty(found.values)
                novel += int(((values["novelty"][:, 2] > 1) & ~found.outside).sum())
            for name, writer in writers.items():
                writer.write(found.part, values[name])
            shown = [found.scores[:, :PANELS], *([] if cuts is None else [values["richness"]])]
            for panel, each in enumerate(np.hstack(shown).T[: len(picture.panels)]):
                picture.add(panel, found.part, each, found.outside)
    for reason, count in (+scorer.gaps).items():
        frame.note(f"{count:,} cells have no score: {reason}.")
    if not scorer.scored:
        raise frame.FrameError("no cell's centre has data in every layer; try a smaller --cell")
    return novel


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
        panels.append(Panel("Richness", "species in range"))
    return panels


def _tell(scorer: Scorer, novel: int) -> None:
    if scorer.rasters.futures:
        frame.note(
            f"Today's layers are mapped, and not those of {'; '.join(scorer.rasters.futures[:5])}."
            " Give --data one of those alone, or use `frame change`."
        )
    if scorer.climate:
        tell_answer(scorer.change, scorer.away, scorer.scored, "map's cells")
    if beyond := +scorer.beyond:
        counts = ", ".join(f"{count:,} in {name}" for name, count in beyond.most_common())
        frame.note(
            f"{scorer.outside:,} of {scorer.scored:,} scored cells lie outside the training range,"
            f" where the model extrapolates: {counts}. The variables were"
            f" {captions.CLAMPING[scorer.clamp]}; --clamp chooses."
        )
    if novel:
        frame.note(f"{novel:,} other cells have familiar values in a new combination.")


def _heading(scorer: Scorer) -> str:
    remarks = captions.simulated(scorer.run)
    if scorer.change:
        remarks.append("Another climate than in training: scored by the environment alone.")
    if scorer.outside:
        remarks.append(f"Variables {captions.CLAMPING[scorer.clamp]}.")
    if len(scorer.species) > PANELS:
        remarks.append(f"The first {PANELS} of {len(scorer.species):,} species.")
    return " ".join(remarks)
