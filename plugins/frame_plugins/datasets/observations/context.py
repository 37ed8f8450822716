"""Position and environment as the vector that a model takes."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

POSITION = ["latitude", "longitude"]
WAVES = [f"{wave}_{name}" for name in POSITION for wave in ("sin", "cos")]


class ContextEncoder:
    """Standardises variables by the training rows. Built from a run's `context_statistics`.

    Its methods take a table with `latitude`, `longitude` and each of `variables`.
    """

    def __init__(self, statistics: Mapping[str, Mapping[str, Any]]) -> None:
        self.statistics = statistics
        # Sorted, because a JSON file need not keep the order.
        self.variables = sorted(statistics.keys() - POSITION)
        self.flagged = [name for name in self.variables if statistics[name]["missing"]]
        self.columns = [*POSITION, *WAVES, *self.variables, *(f"{n}_missing" for n in self.flagged)]

    @classmethod
    def fit(cls, values: pd.DataFrame, training: np.ndarray) -> Self:
        """A variable with no value in the `training` rows is left out."""
        statistics = {}
        for name in values:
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
        return cls(statistics)

    def facts(self) -> dict[str, Any]:
        return {"context_columns": self.columns, "context_statistics": self.statistics}

    def encode(self, values: pd.DataFrame) -> np.ndarray:
        """[N, len(columns)] float32. A missing value is the training mean."""
        context = np.empty((len(values), len(self.columns)), np.float32, order="F")
        for name, known in self.statistics.items():
            standard = (values[name].to_numpy(float) - known["mean"]) / known["std"]
            context[:, self.columns.index(name)] = np.nan_to_num(standard)
        for start, name in zip((2, 4), POSITION, strict=True):
            angle = np.radians(values[name].to_numpy(float))
            context[:, start], context[:, start + 1] = np.sin(angle), np.cos(angle)
        for at, name in enumerate(self.flagged, len(self.columns) - len(self.flagged)):
            context[:, at] = values[name].isna()
        return context

    def outside(self, values: pd.DataFrame) -> np.ndarray:
        """For each row, the names of the variables beyond their training range, or ""."""
        names = np.full(len(values), "", dtype=object)
        for name in (*POSITION, *self.variables):
            column, known = values[name].to_numpy(float), self.statistics[name]
            beyond = np.flatnonzero((column < known["min"]) | (column > known["max"]))
            names[beyond] = [f"{before}; {name}" if before else name for before in names[beyond]]
        return names
