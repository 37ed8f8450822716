"""A model of position alone, which shows how much of a score is only the nearness of records."""

import numpy as np
import pandas as pd
import torch
from scipy.spatial.distance import cdist

from frame_wildlife.observations import ObservationDataset
from frame_wildlife.observations.globe import on_the_globe

PATCHES = 1500  # The training sites are pooled into about so many, which bounds the cost.
ROWS_AT_ONCE = 4096


class PositionModel:
    """A place scores by how near it is to a species' presences, against its other sites.

    Nearness falls as the fourth power of distance, so the nearest sites decide, however far away.
    """

    def __init__(self, dataset: ObservationDataset, rows: np.ndarray) -> None:
        self.dataset, self.rows = dataset, dataset.one_a_site(rows)
        places = on_the_globe(dataset.table.iloc[self.rows])
        self.side = float(np.ptp(places, axis=0).max()) / 500 + 1e-3
        while (patches := _cubes(places, self.side)).max() >= PATCHES:
            self.side *= 1.25
        self.patches = torch.tensor(patches)
        self.centres = pd.DataFrame(places).groupby(patches).mean().to_numpy()

    def held_out(self, rows: np.ndarray, split: str) -> np.ndarray:
        """[rows, species], each from the sites that its fold or trial was allowed to learn from."""
        facts = self.dataset.facts
        parts = facts["folds"] if split == "cv" else facts.get("trials", []).count(split)
        counts = self._counts(split, parts)
        found = np.zeros((len(rows), facts["classes"]), np.float32)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            some = rows[start : start + ROWS_AT_ONCE]
            squares = cdist(
                on_the_globe(self.dataset.table.iloc[some]), self.centres, "sqeuclidean"
            )
            nearness = np.square(1 / (1 + squares.astype(np.float32) / self.side**2))
            key = "fold" if split == "cv" else split
            numbers = self.dataset.tabular(some)[key].numpy() if parts else np.zeros(len(some))
            for part, own in enumerate(counts):
                held = numbers.reshape(len(some), -1) == part
                at = np.flatnonzero(held.any(1))
                yes, no = np.split(nearness[at] @ own + 1e-30, 2, axis=1)
                found[start + at] += held[at] * yes / (yes + no)
        return found

    def _counts(self, split: str, parts: int) -> np.ndarray:
        """[parts, patches, 2 × species]: the shares of the presences, and then of the absences."""
        counts = torch.zeros(parts or 1, len(self.centres), 2 * self.dataset.facts["classes"])
        for start in range(0, len(self.rows), ROWS_AT_ONCE):
            some = slice(start, start + ROWS_AT_ONCE)
            sites = self.dataset.tabular(self.rows[some])
            for part, own in enumerate(counts):
                learns: torch.Tensor | int = 1
                if parts:
                    learns = (
                        sites["learns"][:, part, None] if split == "cv" else sites[split] != part
                    )
                marks = torch.cat([sites["present"] * learns, sites["absent"] * learns], 1)
                own.index_add_(0, self.patches[some], marks)
        return (counts / counts.sum(1, keepdim=True).clamp(min=1)).numpy()


def _cubes(places: np.ndarray, side: float) -> np.ndarray:
    steps = ((places - places.min(0)) // side).astype(np.int64)
    return pd.factorize(steps @ np.array([1, 2**20, 2**40]))[0]
