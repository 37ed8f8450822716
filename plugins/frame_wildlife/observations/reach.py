"""The area that each species could have reached: all within a distance of its records."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from frame_wildlife.observations.coarsening import square_centres
from frame_wildlife.observations.columns import POSITION
from frame_wildlife.observations.globe import chord, in_space
from frame_wildlife.tables.splits import KM_PER_DEGREE

SQUARES = 50  # To the distance. Places are judged by the square, which is quick, and hides sites.


class Reach:
    """`records` has `species` and a position. Without `km`, every place is within reach."""

    def __init__(self, records: pd.DataFrame, km: float | None) -> None:
        self.km, self._trees = km, {}
        self.latitudes = (-90.0, 90.0)
        """No place beyond these is within reach."""
        if km and len(records):
            codes, centres = self._squares(records)
            for species, rows in records.groupby("species").indices.items():
                self._trees[species] = KDTree(centres[np.unique(codes[rows])])
            margin, north = 1.1 * km / KM_PER_DEGREE, records["latitude"]
            self.latitudes = (max(north.min() - margin, -90), min(north.max() + margin, 90))

    def over(self, places: pd.DataFrame) -> Callable[[Collection[str]], np.ndarray]:
        """A function that tells which of these places any of some species could reach."""
        if not self._trees:
            return lambda _: np.ones(len(places), bool)
        (codes, centres), limit = self._squares(places), chord(self.km or 0)

        def reached(species: Collection[str]) -> np.ndarray:
            found = np.zeros(len(centres), bool)
            for name in self._trees.keys() & species:
                rest = np.flatnonzero(~found)
                distances = self._trees[name].query(centres[rest], distance_upper_bound=limit)[0]
                found[rest] = np.isfinite(distances)
            return found[codes]

        return reached

    def _squares(self, places: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        latitude, longitude = places[POSITION].to_numpy(float).T
        north, east = square_centres(latitude, longitude, (self.km or 0) / SQUARES)
        codes, centres = pd.factorize(north + 1j * east)
        return codes, in_space(centres.real, centres.imag)
