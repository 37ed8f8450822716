"""Position and environment as the vector that a model takes."""

import math
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations.coarsening import (
    STEPS,
    square_centres,
    with_round_moments,
    with_wide_ranges,
)
from frame_wildlife.observations.columns import POSITION

WAVES = [f"{wave}_{name}" for name in POSITION for wave in ("sin", "cos")]
MAX_LEVELS = 200


class ContextEncoder:
    """Standardises quantities by the training rows, and gives each category a column of 0 or 1.

    It is built from a run's `context_statistics`. Its methods take a table with `latitude`,
    `longitude` and each of `variables`.
    """

    def __init__(self, statistics: Mapping[str, Mapping[str, Any]]) -> None:
        self.statistics = statistics
        # Sorted, because a JSON file need not keep the order.
        self.variables = sorted(statistics.keys() - POSITION)
        self.quantities = [name for name in self.variables if "mean" in statistics[name]]
        self.levels: dict[str, list[Any]] = {
            n: statistics[n]["levels"] for n in self.variables if n not in self.quantities
        }
        """The values of each variable that is a category alone."""
        self.flagged = [name for name in self.variables if statistics[name]["missing"]]
        owned = [
            *((name, name) for name in POSITION),
            *((wave[4:], wave) for wave in WAVES),
            *((name, name) for name in self.quantities),
            *(
                (n, f"{n}={each}")
                for n in self.variables
                for each in statistics[n].get("levels", ())
            ),
            *((name, f"{name}_missing") for name in self.flagged),
        ]
        self._owners, self.columns = map(list, zip(*owned, strict=True))

    @classmethod
    def fit(
        cls,
        values: pd.DataFrame,
        training: np.ndarray,
        categorical: Collection[str] = (),
        few_levels: int = 0,
        position_km: float = 0,
    ) -> Self:
        """A variable with no value in the `training` rows is left out.

        One with 3 to `few_levels` whole values may be a code, so it is a category as well. With
        `position_km`, no statistic depends on where in its square a site lies.
        """
        statistics: dict[str, dict[str, Any]] = {}
        for name in values:
            if name in categorical:
                if levels := _levels(values[name][training], name):
                    missing = (_places(values[name][training], levels) < 0).any()
                    statistics[name] = {"levels": levels, "missing": bool(missing)}
                continue
            column = values[name].to_numpy(float)[training]
            known = column[~np.isnan(column)]
            if len(known) or name in POSITION:
                known = known if len(known) else np.zeros(1)
                statistics[name] = {
                    "mean": float(known.mean()),
                    "std": float(known.std()) if known.max() > known.min() else 1.0,
                    "min": float(known.min()),
                    "max": float(known.max()),
                    "missing": len(known) < len(column),
                }
            if few_levels and name not in POSITION:
                distinct = pd.unique(known)
                if 3 <= len(distinct) <= few_levels and (distinct % 1 == 0).all():
                    statistics[name]["levels"] = sorted(map(int, distinct))
        if position_km and training.any():
            centres = _in_squares(values[POSITION][training], position_km)
            for name, axis in centres.items():
                statistics[str(name)] |= {"mean": axis.mean(), "std": axis.std(ddof=0)}
            statistics = with_round_moments(statistics, position_km)
        return cls(with_wide_ranges(statistics))

    def facts(self) -> dict[str, Any]:
        return {"context_columns": self.columns, "context_statistics": self.statistics}

    def columns_of(self, variable: str) -> list[int]:
        """The places in the context that this variable fills."""
        return [at for at, owner in enumerate(self._owners) if owner == variable]

    def encode(self, values: pd.DataFrame) -> np.ndarray:
        """[N, len(columns)] float32. A missing quantity is the mean; a new category is none."""
        context = np.empty((len(values), len(self.columns)), np.float32, order="F")
        for name, known in self.statistics.items():
            parts = []
            if "mean" in known:
                column = values[name].to_numpy(float)
                parts.append(np.nan_to_num((column - known["mean"]) / known["std"]))
            if name in POSITION:
                parts += [np.sin(np.radians(column)), np.cos(np.radians(column))]
            if "levels" in known:
                places = _places(values[name], known["levels"])
                parts += [places == place for place in range(len(known["levels"]))]
            if name in self.flagged:
                parts.append(np.isnan(column) if "mean" in known else places == -1)
            for at, part in zip(self.columns_of(name), parts, strict=True):
                context[:, at] = part
        return context

    def encode_coarsely(self, values: pd.DataFrame, position_km: float) -> np.ndarray:
        """As `encode`, with each site at the centre of its square, and its quantities rounded."""
        context = self.encode(_in_squares(values, position_km))
        columns = [self.columns.index(name) for name in self.quantities]
        context[:, columns] = np.round(context[:, columns] * STEPS) / STEPS
        return context

    def clamped(self, values: pd.DataFrame) -> pd.DataFrame:
        """With each quantity moved into its training range."""
        known = {name: self.statistics[name] for name in self.quantities}
        return values.assign(**{n: values[n].clip(s["min"], s["max"]) for n, s in known.items()})

    def beyond(self, values: pd.DataFrame) -> pd.DataFrame:
        """For each variable, whether it is outside its training range or a new category."""
        found = {}
        for name in (*POSITION, *self.variables):
            if name in self.levels:
                found[name] = _places(values[name], self.levels[name]) == -2
            else:
                column, known = values[name].to_numpy(float), self.statistics[name]
                found[name] = (column < known["min"]) | (column > known["max"])
        return pd.DataFrame(found, values.index)

    def outside(self, values: pd.DataFrame) -> np.ndarray:
        """For each row, the names of the variables that are `beyond`, or ""."""
        names = np.full(len(values), "", dtype=object)
        for name, beyond in self.beyond(values).items():
            rows = np.flatnonzero(beyond)
            names[rows] = [f"{before}; {name}" if before else name for before in names[rows]]
        return names


def _in_squares(values: pd.DataFrame, km: float) -> pd.DataFrame:
    latitude, longitude = values[POSITION].to_numpy(float).T
    latitude, longitude = square_centres(latitude, longitude, km)
    return values.assign(latitude=latitude, longitude=longitude)


def _level(cell: Any) -> int | float | str:
    """One form for the class 7, whether a raster gives it as 7.0 or a table as "7"."""
    try:
        number = float(cell)
    except ValueError:
        return " ".join(cell.split())
    return "" if math.isnan(number) else int(number) if number.is_integer() else number


def _folded(level: int | float | str) -> int | float | str:
    return level.casefold() if isinstance(level, str) else level


def _levels(column: pd.Series, name: str) -> list[Any]:
    found = {_folded(level): level for level in map(_level, column.unique()[::-1]) if level != ""}
    if len(found) > MAX_LEVELS:
        raise frame.FrameError(
            f"data.categorical: '{name}' has {len(found):,} values, above the limit of {MAX_LEVELS}"
            " categories; merge classes, or use it as a quantity"
        )
    return sorted(found.values(), key=lambda level: (isinstance(level, str), level))


def _places(column: pd.Series, levels: list[Any]) -> np.ndarray:
    """Each cell's place in `levels`, or -1 if it is missing, or -2 if it is new."""
    known = {"": -1, **{_folded(level): place for place, level in enumerate(levels)}}
    codes, cells = pd.factorize(column)
    return np.array([*(known.get(_folded(_level(cell)), -2) for cell in cells), -1])[codes]
