"""Choosing the predictors, telling the user of the choice, and reading their values."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations.columns import POSITION, ROLE, SURVEY, TEXT_COLUMNS
from frame_wildlife.observations.context import ContextEncoder
from frame_wildlife.observations.leaks import LeakJudge
from frame_wildlife.observations.options import ObservationOptions
from frame_wildlife.observations.units import match_units
from frame_wildlife.rasters.fills import DOUBTFUL_FILLS, fills_among, is_apart, is_fill
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.rasters.names import variable_key
from frame_wildlife.tables.cells import Decimal, is_missing, name_key, numbers
from frame_wildlife.tables.problems import SOURCE, Problems, literal

_OWN_COLUMNS = (*TEXT_COLUMNS, *POSITION, "block")
_TEXT = "text, which data.categorical=[NAME] makes a predictor"


class Environment:
    """The variables of a run: those that it was `fitted` with, or else those chosen here."""

    def __init__(
        self,
        options: ObservationOptions,
        rasters: Rasters | None,
        fitted: dict[str, Any] | None,
        problems: Problems,
    ) -> None:
        self.options, self.rasters, self.problems = options, rasters, problems
        self.trained = ContextEncoder(fitted["context_statistics"]) if fitted else None
        self.names = list(self.trained.variables) if self.trained else []
        self.categorical = list(self.trained.levels if self.trained else options.categorical or ())
        self.fills: dict[str, list[float]] = dict((fitted or {}).get("fill_values", {}))
        """The values that stand for a gap in each column, beside those that always do."""
        self.mapped: list[str] = []
        """The variables that were read from rasters."""
        self.class_names: dict[str, dict[int, str]] = {}
        """Of the variables whose rasters name their classes."""
        self._fitted = fitted
        self._kept_out: dict[str, list[str]] = defaultdict(list)

    def choose(
        self, table: pd.DataFrame, decimal: Decimal | None, answers: list[str], vetted: bool
    ) -> None:
        """`answers` say whether the species was found. No `vetted` number is judged a leak."""
        layers = self.rasters.predictors if self.rasters else []
        given = self.options.environment
        named = {name.casefold() for name in (*(given or ()), *self.categorical)}
        columns = [name for name in table if name not in _OWN_COLUMNS and name[:1] != "_"]
        surveyed = table[ROLE] == SURVEY
        records = table[~surveyed] if 0 < surveyed.sum() < len(table) else table
        judge = LeakJudge(records) if given is None else None
        found: list[str] = []
        for name in columns:
            if name.casefold() in named:
                continue
            if judge is None:
                reason: str | None = "not in data.environment"
            elif name in answers:
                reason = "says whether the species was found"
            elif not (filled := (~is_missing(records[name])).sum()):
                reason = "empty"
            elif (values := numbers(records, name, decimal or ".")).count() <= filled / 2:
                reason = _TEXT
                if {"present", "absent"} >= set(map(name_key, records[name][:50])):
                    reason = "text; if said of the species, add data.columns.presence=NAME"
            else:
                reason = None if vetted else judge.reason(name, values.to_numpy())
            (self._kept_out[reason] if reason else found).append(name)
        if given is None and self.rasters:
            _require_one_time(self.rasters)
        if given is not None and self.rasters:
            asked = {*map(self.rasters.find, (*given, *self.categorical)), *columns}
            self._kept_out["not in data.environment"] += [n for n in layers if n not in asked]
        chosen = [*(found + layers if given is None else given), *self.categorical]
        spelling = {name.casefold(): name for name in self.categorical}
        self.names = list(dict.fromkeys(spelling.get(name.casefold(), name) for name in chosen))
        if not self.rasters:
            return
        for name in filter(self.rasters.find, self.names):
            if (self.options.rasters or name not in table) and (
                classes := self.rasters.class_names(name)
            ):
                self.class_names[name] = classes
        self.categorical = list(dict.fromkeys([*self.categorical, *self.class_names]))
        if self.options.background and given is None and not (self.names or self.rasters.imagery):
            unused = [p for p in self.rasters.problems if "map of predictions" not in p.reason]
            if unused:
                lines = "".join(f"\n  {problem}" for problem in unused[:10])
                raise frame.FrameError(f"no layer could be used, so there is no predictor:{lines}")

    def read(self, table: pd.DataFrame, decimal: Decimal | None) -> None:
        """Make each variable a column of `table`. Rasters that the user names come first."""
        spelt = {name.casefold(): name for name in table if name[:1] != "_"}
        spelt = {name_key(name): name for name in spelt.values()} | spelt
        both, mapped = [], []
        for name in self.names:
            if name in TEXT_COLUMNS or name in POSITION:
                raise frame.FrameError(f"data.environment: '{name}' is no environment variable")
            column = (
                name if name in table else spelt.get(name.casefold(), spelt.get(name_key(name)))
            )
            column = None if column != name and column in self.names else column
            layer = self.rasters and self.rasters.find(name)
            both += [name] if column and layer else []
            if self.rasters and layer and (self.options.rasters or not column):
                mapped.append(name)
            elif column:
                table.columns = [name if each == column else each for each in table]
                table[name] = self._column(table, name, decimal)
            else:
                raise self._missing(name, table, [*dict.fromkeys(spelt.values())])
        if self.rasters and mapped:
            self._read_layers(table, self.rasters, mapped)
        self._tell_sources(both, mapped)
        counts = {name: is_missing(table[name]).sum() for name in self.names}
        if gaps := ", ".join(f"{name} {count:,}" for name, count in counts.items() if count):
            frame.note(f"Missing values among {len(table):,} observations: {gaps}.")

    def fit(self, table: pd.DataFrame, training: np.ndarray) -> ContextEncoder:
        values = table[[*POSITION, *self.names]]
        few_levels, km = self.options.few_levels, self.options.position_km
        encoder = ContextEncoder.fit(values, training, self.categorical, few_levels, km)
        self._kept_out["no value in training"] += sorted({*self.names} - {*encoder.variables})
        told = [
            f"{name} ({len(encoder.levels[name])} categories)" if name in encoder.levels else name
            for name in encoder.variables
        ]
        mapped = [name for name in encoder.variables if name in self.mapped]
        sources = f" Read from rasters: {', '.join(mapped)}." if mapped else ""
        frame.note(f"The context is made of {', '.join([*POSITION, *told])}.{sources}")
        if kept_out := [f"  {', '.join(n)}: {why}" for why, n in self._kept_out.items() if n]:
            heading = "Kept out of the context (data.environment=[...] chooses the variables):"
            frame.note("\n".join([heading, *kept_out]))
        statistics = encoder.statistics
        if coded := [
            n for n in encoder.variables if "levels" in statistics[n] and "mean" in statistics[n]
        ]:
            frame.note(
                f"With few whole values, {', '.join(coded)} count both as numbers and as"
                " categories; data.categorical=[NAME] makes one a category alone."
            )
        for name in encoder.variables:
            unclear = name not in (*self.mapped, *self.categorical) and not self.options.environment
            if unclear and _is_binary(values[name], statistics[name]):
                frame.note(
                    f"{name} holds only 0 and 1, and is a predictor. If it says whether the species"
                    f" was found, add data.columns.presence={name}"
                )
        return encoder

    def _read_layers(self, table: pd.DataFrame, rasters: Rasters, names: list[str]) -> None:
        if self._fitted and (unchecked := set(names) - set(self.mapped)):
            tags = self.options.model_dump()["tags"] or {}
            match_units(self._fitted, rasters, unchecked, self._fitted.get("layer_tags", {}), tags)
        latitude, longitude = table[POSITION].to_numpy(float).T
        for name in names:
            table[name] = rasters.environment(latitude, longitude, [name])[name].to_numpy()
        self.mapped = list(dict.fromkeys(self.mapped + names))

    def _column(self, table: pd.DataFrame, name: str, decimal: Decimal | None) -> pd.Series:
        cells = table[name]
        values = numbers(table, name, decimal)
        wrong = values.isna() & ~is_missing(cells)
        if name in self.categorical:
            return (
                cells.mask(is_missing(cells), "")
                if wrong.any()
                else values.mask(is_fill(values.to_numpy()))
            )
        if wrong.any() and not values.count() and not self.trained:
            raise frame.FrameError(
                f"{table[SOURCE].iat[0]}: '{name}' holds text, such as '{cells[wrong].iat[0]}';"
                f" to use it as categories, add data.categorical=[{name}]"
            )
        if wrong.any():
            reason = f"{literal(name)} '{{_cell}}' is no number, and counts as missing"
            self.problems.flag(table.assign(_cell=cells), wrong, reason)
        if self.trained:
            known = self.trained.statistics[name]
            large = (fill for fill in DOUBTFUL_FILLS if abs(fill) > 9000 or fill == -999)
            fills = [fill for fill in large if is_apart(fill, known["min"], known["max"])]
        elif fills := fills_among(values.to_numpy()):
            self.fills[name] = sorted({*fills, *self.fills.get(name, ())})
            listed = " and ".join(f"{fill:g}" for fill in fills)
            frame.note(f"In {name}, {listed} lies far from all other values and counts as missing.")
        gaps = is_fill(values.to_numpy()) | values.isin([*fills, *self.fills.get(name, ())])
        return values.mask(gaps) if gaps.any() else values

    def _tell_sources(self, both: list[str], mapped: list[str]) -> None:
        named = self.options.rasters
        if both and named:
            frame.note(f"{', '.join(both)}: read from {named}, in place of the table's columns.")
        elif both and self.rasters:
            frame.note(
                f"{', '.join(both)}: read from the table, and not from the rasters of the same"
                f" names; data.rasters={self.rasters.path} reads those instead."
            )
        rest = [name for name in self.names if name not in mapped]
        if not (named and rest and self.trained and self.rasters):
            return
        if not mapped and not self.rasters.imagery:
            has = ", ".join(self.rasters.variables) or "no usable raster"
            raise frame.FrameError(
                f"data.rasters: {named} has none of the run's variables ({', '.join(rest)}), but"
                f" {has}; name each file as its variable, such as {rest[0]}.tif"
            )
        frame.note(f"{named} has no raster of {', '.join(rest)}, so the table's values are used.")

    def _missing(self, name: str, table: pd.DataFrame, columns: list[str]) -> frame.FrameError:
        option = "data.categorical" if name in self.categorical else "data.environment"
        asker = "the run was trained with" if self.trained else f"{option} names"
        layers = list(self.rasters.variables) if self.rasters else []
        unused = "".join(f"\n{p}" for p in (self.rasters.problems if self.rasters else [])[:3])
        source = table[SOURCE].iat[0] if len(table) else self.options.path
        return frame.FrameError(
            f"{asker} the variable '{name}', and {source} has no such column or raster;"
            f" {frame.suggest(name, [*columns, *layers])}{unused}"
        )


def _is_binary(column: pd.Series, known: Mapping[str, Any]) -> bool:
    return (known["min"], known["max"]) == (0, 1) and column.nunique() == 2


def _require_one_time(rasters: Rasters) -> None:
    """Two layers of one variable are of two times or sources, and must not be two predictors."""
    alike = defaultdict(list)
    for name in rasters.predictors:
        alike[variable_key(name)].append(name)
    for names in alike.values():
        if len({name.casefold() for name in names}) > 1:
            raise frame.FrameError(
                f"the layers {' and '.join(names)} seem to be one variable, at two times or from"
                " two sources; move one away, or list the predictors with data.environment=[...]"
            )
    if futures := rasters.futures:
        frame.note(
            f"Not trained on, as layers of another time than today: {'; '.join(futures[:5])}"
            f"{' and others' * (len(futures) > 5)}. `frame change` maps such scenarios."
        )
