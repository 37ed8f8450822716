"""How much of each species' range is lost and gained, under one scenario or many."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import frame
from frame_wildlife.mapping import captions
from frame_wildlife.mapping.areas import square_km
from frame_wildlife.mapping.cells import Bounds, Cells, Part
from frame_wildlife.mapping.change_maps import ChangeMaps, change_layers, picture_files
from frame_wildlife.mapping.change_table import Ranges, Tally, classes_of
from frame_wildlife.mapping.inputs import chosen_species, data_options, into_units_of, open_rasters
from frame_wildlife.mapping.layers import writing
from frame_wildlife.mapping.picture import is_picture
from frame_wildlife.mapping.scenarios import Scenario, find_scenarios
from frame_wildlife.mapping.scoring import Scorer, Scores
from frame_wildlife.observations import POSITION
from frame_wildlife.observations.reach import Reach
from frame_wildlife.rasters.products import CITATIONS
from frame_wildlife.reports.pages import render
from frame_wildlife.suitability.explanation import reads_position_everywhere
from frame_wildlife.suitability.novelty import Novelty
from frame_wildlife.suitability.summary import SQUARES
from frame_wildlife.suitability.thresholds import read_member_thresholds, read_thresholds
from frame_wildlife.suitability.verdicts import read_verdicts

TABLE, METHODS = "range_change.csv", "methods.md"
WITHIN_KM = 1000


def map_change(
    run: frame.Run | str | Path,
    future: str | Path | Sequence[str | Path],
    species: str | Sequence[str] | None = None,
    *,
    out: str | Path,
    data: str | Path | None = None,
    overrides: frame.Overrides = (),
    threshold: str | float = "max_tss",
    within: float | None = None,
    clamp: bool = False,
    cell: float | None = None,
    bounds: Bounds | None = None,
    overwrite: bool = False,
    plugins: frame.Plugins = (),
) -> pd.DataFrame:
    """Map the change of range into the folder `out`, and give the table of its areas.

    Each `future` is a file or folder with one scenario or several, and `overrides` are for those.
    `data` has today's layers, which by default are the run's own. A range counts only `within` so
    many km of the species' records: 1,000 by default, and infinity for the whole map.
    """
    run, out = run if isinstance(run, frame.Run) else frame.load(run, plugins=plugins), Path(out)
    names = chosen_species(run, species)
    _require_transferable(run, out)
    today = _today(run, data, names, clamp)
    futures = [Path(future)] if isinstance(future, str | Path) else [*map(Path, future)]
    scenarios = find_scenarios(run, futures, today.rasters, overrides)
    cells = Cells(today.footprint(), cell, bounds, today.default_cells())
    change = _Change(today, scenarios, threshold, _reach(run, names, within))

    verdicts, has_members = read_verdicts(run), change.member_cuts is not None
    layers = change_layers(out, names, scenarios, verdicts, has_members, change.novelty)
    pictures = picture_files(out, names)
    sources = [*futures, *(file for each in (today, *change.scorers) for file in each.sources())]
    check = partial(frame.check_output, inputs=sources, overwrite=overwrite)
    for layer in layers.values():
        check(layer.file, layer.is_ours)
    for file in pictures:
        check(file, partial(is_picture, beside_a_map=False))
    check(out / TABLE, b"species,scenario,period,verdict,today_km2,[a-z_2,]*,clamping\r?\n")
    check(out / METHODS, b"# Methods of the projection\r?\n")

    made = {"threshold": threshold, "clamping": captions.CLAMPING[clamp]}
    with writing(layers, cells, made, bool(today.imagery)) as (writers, files):
        maps = ChangeMaps(writers, cells, scenarios, [*map(verdicts.get, names)])
        change.fill(maps, cells)
        table = change.table({name: each.transfer for name, each in verdicts.items()}, made)
        for name, picture, file in zip(names, maps.pictures, pictures, strict=False):
            remarks = [*captions.simulated(run), f"Threshold {threshold}; {made['clamping']}."]
            heading = f"{name}\n{' '.join(remarks)}"
            picture.save(files.enter_context(frame.atomic(file)), heading, "novel climate")
        frame.write_table(table, files.enter_context(frame.atomic(out / TABLE)))
        methods = render("mapping/methods.md", **made, **change.methods(cells))
        frame.write_text(files.enter_context(frame.atomic(out / METHODS)), methods)
    _tell(table, change.reach, len(names) - len(pictures))
    captions.tell_unusable(names, verdicts, transfer=True)
    ours = {layer.file for layer in layers.values()}
    if stale := [
        file.name
        for file in sorted(out.glob("*.tif"))
        if file not in ours and ".change." in file.name
    ]:
        frame.note(f"Left from an earlier command, and no part of this one: {', '.join(stale)}.")
    return table


class _Change:
    """Today and each scenario are scored alike, by the environment alone.

    Today's best map uses position too, and the difference from that would not be the climate's.
    """

    def __init__(
        self, today: Scorer, scenarios: list[Scenario], threshold: str | float, reach: Reach
    ) -> None:
        run, names = today.run, today.species
        self.today, self.scenarios, self.reach = today, scenarios, reach
        self.scorers = [today.on(scenario.rasters) for scenario in scenarios]
        self.cuts = read_thresholds(run, threshold, names, elsewhere="home" in run.facts)
        self.member_cuts = read_member_thresholds(run, threshold, names)
        self.novelty = Novelty.of_run(run)
        self.tallies = [Tally(len(names)) for _ in scenarios]

    def fill(self, maps: ChangeMaps, cells: Cells) -> None:
        total, count = cells.count(), len(self.scenarios)
        frame.note(
            f"Scoring up to {total:,} cells of {cells.metres:,.6g} m, for today and for"
            f" {'; '.join(each.name for each in self.scenarios)}."
        )
        with frame.track(label="mapping", total=total * (1 + count)) as bar:
            for part in cells.parts():
                if now := self.today(cells, part, bar.update):
                    self._window(maps, cells, now, bar.update)
                bar.update(count * (len(part.rows) - (len(now.part.rows) if now else 0)))
        for scenario, scorer in zip(self.scenarios, self.scorers, strict=True):
            if not scorer.scored:
                raise frame.FrameError(
                    f"no cell has data both today and in '{scenario.name}'; for another region,"
                    " give its layers of today by --data"
                )

    def _window(self, maps: ChangeMaps, cells: Cells, now: Scores, advance: Any) -> None:
        part, km2, before = now.part, square_km(cells, now.part), self._ranges(now)
        near = self._near(cells, part)
        maps.write("today", part, now.scores)
        in_range, votes = np.full((2, len(self.scenarios), *near.shape), np.nan, np.float32)
        for number, (scorer, tally) in enumerate(zip(self.scorers, self.tallies, strict=True)):
            then, stem = scorer(cells, part, advance), self.scenarios[number].stem
            both = np.isin(part.places(), then.part.places() if then else ())
            tally.add(km2[~both], no_future_data=(before.together & near)[~both])
            if not then:
                continue
            was, will, here = before.only(both), self._ranges(then), near[both]
            novelty = self.novelty(then.values) if self.novelty else None
            novel = then.outside if novelty is None else (novelty[:, 0] < 0) | (novelty[:, 2] > 1)
            tally.add_change(km2[both], was, will, here, novel)
            classes = classes_of(was.together, will.together, here)
            maps.write(stem, then.part, then.scores)
            maps.write(f"{stem}.novelty", then.part, novelty)
            maps.change(number, then.part, classes, novel)
            in_range[number, both] = votes[number, both] = will.together & here
            if was.by_member is not None and will.by_member is not None:
                same = classes_of(was.by_member, will.by_member, here[:, None]) == classes[:, None]
                maps.write(f"{stem}.members", then.part, (100 * same.mean(1)).round())
                votes[number, both] = will.by_member.mean(1) * here
        maps.agreement(part, in_range, votes)

    def _ranges(self, found: Scores) -> Ranges:
        members = None if self.member_cuts is None else found.by_member >= self.member_cuts
        return Ranges(found.scores >= self.cuts, members)

    def _near(self, cells: Cells, part: Part) -> np.ndarray:
        reached = self.reach.over(pd.DataFrame(np.transpose(cells.centres(part)), columns=POSITION))
        return np.stack([reached([name]) for name in self.today.species], 1)

    def table(self, verdicts: dict[str, str], made: dict[str, Any]) -> pd.DataFrame:
        names, tables = self.today.species, []
        for scenario, tally in zip(self.scenarios, self.tallies, strict=True):
            about = {"species": names, "scenario": scenario.name, "period": scenario.period}
            about["verdict"] = [verdicts.get(name, "not judged") for name in names]
            tables.append(pd.DataFrame(about).join(tally.table()))
        table = pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
        return table.assign(within_km=self.reach.km or math.inf, **made)

    def methods(self, cells: Cells) -> dict[str, Any]:
        variables = self.today.encoder.variables
        products = {each.rasters.product(name) for each in self.scenarios for name in variables}
        return {
            "scenarios": self.scenarios,
            "within": self.reach.km,
            "cell_km": cells.metres / 1000,
            "members": 0 if self.member_cuts is None else len(self.member_cuts),
            "novelty": bool(self.novelty),
            "citations": sorted({CITATIONS[each] for each in products if each}),
        }


def _require_transferable(run: frame.Run, out: Path) -> None:
    if out.is_file():
        raise frame.FrameError(f"--out names a folder, and {out} is a file")
    if "presences" not in run.facts or len(run.facts["context_statistics"]) == len(POSITION):
        raise frame.FrameError(
            f"{run.folder} is no model of suitability from the environment, so it cannot tell a"
            " change of range; train the recipe `suitability` on records and layers"
        )
    if reads_position_everywhere(run):
        raise frame.FrameError(
            f"{run.folder} reads position everywhere, which ties a species to where it lives now;"
            " train it again with data.home=true"
        )


def _today(run: frame.Run, data: str | Path | None, species: list[str], clamp: bool) -> Scorer:
    own = run.recipe["data"].get("rasters") or run.recipe["data"].get("path")
    if not data and not (own and Path(own).exists()):
        raise frame.FrameError("the run's own layers are not here; give today's layers by --data")
    options = data_options(run, path := Path(data or own), ())
    into_units_of(run, rasters := open_rasters(run, path, options), options)
    return Scorer(run, rasters, species, clamp=clamp, elsewhere=True)


def _reach(run: frame.Run, species: list[str], within: float | None) -> Reach:
    if within is not None and not within >= 1:
        raise frame.FrameError("--within is a distance of 1 km or more, or inf for the whole map")
    if within == math.inf:
        return Reach(pd.DataFrame(), None)
    if not (file := run.folder / SQUARES).exists():
        if within:
            raise frame.FrameError(f"--within needs the run's {SQUARES}, and {run.folder} has none")
        frame.note(f"{run.folder} has no {SQUARES}, so all suitable cells count as range.")
        return Reach(pd.DataFrame(), None)
    try:
        table = pd.read_csv(file, converters={"species": frame.unguard})
        return Reach(table[table["species"].isin(species)], within or WITHIN_KM)
    except (ValueError, KeyError, TypeError) as error:
        raise frame.FrameError(f"{file} is damaged; restore it, or remove it") from error


def _tell(table: pd.DataFrame, reach: Reach, undrawn: int) -> None:
    if table[["beyond_today_km2", "beyond_future_km2"]].to_numpy().any():
        frame.note(
            f"Suitable cells more than {reach.km:,g} km from a species' records are out of its"
            " reach, and are counted apart. --within sets that distance, and inf takes all."
        )
    if table["no_future_data_km2"].any():
        frame.note(
            "A part of today's range has no data in a scenario, and is neither lost nor stable;"
            " no_future_data_km2 has its area."
        )
    if undrawn:
        frame.note(f"{undrawn:,} species have no picture; --species chooses those that do.")
