"""How unlike the training sites a place is, in one variable and in their combination."""

from typing import Self

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations import POSITION
from frame_wildlife.observations.context import ContextEncoder

BANDS = ("MESS", "most unlike variable", "new combination (NT2)")


class Novelty:
    """Compares places with a `reference` that has a column for each variable.

    MESS (Elith et al. 2010) is from 0 to 100 inside the range of every variable, and negative
    outside. NT2 (Mesgaran et al. 2014) is above 1 where the Mahalanobis distance from the reference
    is larger than that of any of its own sites.
    """

    def __init__(self, reference: pd.DataFrame) -> None:
        varied = reference.loc[:, reference.nunique() > 1].astype(float)
        self.variables = list(varied)
        self._sorted = [np.sort(column.dropna()) for _, column in varied.items()]
        self._mean, self._std = varied.mean().to_numpy(), varied.std().to_numpy()
        whole = self._standard(varied.fillna(varied.mean()))
        # A variable that others determine, as bio5 and bio6 do bio7, adds no direction.
        self._inverse = np.linalg.pinv(whole.T @ whole / len(whole), 1e-6, hermitian=True)
        self._furthest = self._mahalanobis(whole).max()

    @classmethod
    def of_run(cls, run: frame.Run) -> Self | None:
        """By the exact training sites, which are in `split.csv`, and never in a model's files."""
        names = ContextEncoder(run.facts["context_statistics"]).quantities
        if not (names and (file := run.folder / "split.csv").exists()):
            return None
        wanted = {"split", *POSITION, *names}
        try:
            table = pd.read_csv(file, usecols=lambda name: frame.unguard(name) in wanted)
            table = table.rename(columns=frame.unguard)
            sites = table[table["split"] == "train"].drop_duplicates()[names].astype(float)
        except (ValueError, KeyError) as error:
            raise frame.FrameError(f"{file} is damaged; restore it, or remove it") from error
        return cls(sites) if (sites.nunique() > 1).any() else None

    def __call__(self, places: pd.DataFrame) -> np.ndarray:
        """[N, 3] as in `BANDS`. The most unlike is a place among `variables`, counted from 1."""
        each = np.stack(
            [
                _similarity(places[name].to_numpy(float), known)
                for name, known in zip(self.variables, self._sorted, strict=True)
            ]
        )
        combination = self._mahalanobis(self._standard(places)) / self._furthest
        return np.c_[each.min(0), each.argmin(0) + 1, combination]

    def _standard(self, places: pd.DataFrame) -> np.ndarray:
        return (places[self.variables].to_numpy(float) - self._mean) / self._std

    def _mahalanobis(self, values: np.ndarray) -> np.ndarray:
        """Squared, as NT2 takes it."""
        return (values @ self._inverse * values).sum(1)


def _similarity(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    # A value of the layers must not fall outside them because its text lost the last digit.
    low, high = known[0], known[-1]
    slack = 1e-12 * (high - low)
    below = 100 * known.searchsorted(values + slack, "right") / len(known)
    beyond = np.minimum(values - low, high - values)
    inside = 2 * np.minimum(below, 100 - below)
    return np.where(beyond < -slack, 100 * beyond / (high - low), inside)
