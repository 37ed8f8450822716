"""k-reciprocal re-ranking (Zhong et al. 2017), in memory that grows linearly with the photos."""

from collections.abc import Callable, Iterator
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from scipy import sparse

from frame import Options

USUAL_PHOTOS = 13
MOST_PHOTOS = 40
"""The time grows with the square of the neighbours."""

Similarities = Callable[[], Iterator[np.ndarray]]
"""Each call goes through the rows of a square matrix, whose diagonal is the highest of each."""


class Reranking(Options):
    """The paper's k1, k2 and λ, and how many photos an individual has."""

    neighbours: PositiveInt = 20
    expansion: PositiveInt = 6
    original: Annotated[float, Field(ge=0, le=1)] = 0.3
    photos: PositiveInt | Literal["train"] = USUAL_PHOTOS

    def scaled_to(self, table: pd.DataFrame) -> "Reranking":
        """For a dataset's table, of which only the named training photos count."""
        cells = table.reindex(columns=["split", "identity"]).astype("string").fillna("")
        trained = cells["identity"][(cells["split"] == "train") & (cells["identity"] != "")]
        sizes = trained.map(trained.value_counts()) if len(trained) else [USUAL_PHOTOS]
        photos = min(np.median(sizes), MOST_PHOTOS) if self.photos == "train" else self.photos
        counts = {"neighbours": self.neighbours, "expansion": self.expansion}
        scaled = {name: max(1, round(n * photos / USUAL_PHOTOS)) for name, n in counts.items()}
        return self.model_copy(update=scaled | {"photos": USUAL_PHOTOS})


def reranked(similarities: Similarities, options: Reranking) -> Similarities:
    nearest = nearest_of(similarities, max(options.neighbours + 1, options.expansion))
    members = _expanded_neighbours(nearest, options.neighbours)
    weights = [
        np.exp(-_distances(row)[own]) for row, own in zip(similarities(), members, strict=True)
    ]
    codes = _matrix(members, [each / each.sum() for each in weights])
    pooled = nearest[:, : options.expansion]
    codes = _matrix(list(pooled), list(np.full(pooled.shape, 1 / pooled.shape[1]))) @ codes
    by_column = codes.tocsc()

    def rows() -> Iterator[np.ndarray]:
        for photo, row in enumerate(similarities()):
            own = slice(*codes.indptr[photo : photo + 2])
            others = by_column[:, codes.indices[own]]
            smaller = np.minimum(others.data, codes.data[own].repeat(np.diff(others.indptr)))
            overlap = np.bincount(others.indices, smaller, len(row))
            jaccard = 1 - overlap / (2 - overlap)
            yield -((1 - options.original) * jaccard + options.original * _distances(row))

    return rows


def nearest_of(similarities: Similarities, count: int) -> np.ndarray:
    """[N, count]: each photo, ahead of any copy of it, and then its nearest others in order."""
    found = []
    for photo, row in enumerate(similarities()):
        row[photo] = np.inf
        best = np.argpartition(-row, min(count, len(row)) - 1)[:count]
        found.append(best[np.argsort(-row[best], kind="stable")])
    return np.array(found)


def _distances(similarity: np.ndarray) -> np.ndarray:
    """From 0 to 1. For cosines, the squared distance as a share of the largest."""
    return (similarity.max() - similarity) / max(np.ptp(similarity), 1e-12)


def _expanded_neighbours(nearest: np.ndarray, count: int) -> list[np.ndarray]:
    """Each photo's mutual neighbours, and theirs where two thirds of those are shared."""
    wide, close = _mutual(nearest[:, : count + 1]), _mutual(nearest[:, : round(count / 2) + 1])
    agreeing = (
        (close[other] for other in own if len(close[other] & own) > 2 / 3 * len(close[other]))
        for own in wide
    )
    return [np.array(sorted(own.union(*more))) for own, more in zip(wide, agreeing, strict=True)]


def _mutual(nearest: np.ndarray) -> list[set[int]]:
    return [set(own[(nearest[own] == photo).any(1)].tolist()) for photo, own in enumerate(nearest)]


def _matrix(columns: list[np.ndarray], values: list[np.ndarray]) -> sparse.csr_array:
    starts = np.cumsum([0, *map(len, columns)])
    shape = (len(columns), len(columns))
    return sparse.csr_array((np.concatenate(values), np.concatenate(columns), starts), shape)
