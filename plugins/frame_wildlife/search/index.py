"""An index of the descriptors of many photos, in which each of a query's finds its nearest.

It is an inverted multi-index (Babenko and Lempitsky 2012). Each half of a vector is filed by its
nearest centre, and a query reads a fixed number of points from its nearest cells. So a search costs
the same in a gallery of any size.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch

Arrays = dict[str, np.ndarray]

POINTS_PER_CELL = 12
MOST_CENTRES = 1024
SAMPLE_PER_CENTRE = 40
NEAR_CENTRES, NEAR_CELLS = 10, 64
STEP = 0.36
"""Between a code's 16 levels, in standard deviations. Four bits keep 100,000 photos in 2 GB."""
LENGTH_LEVELS = 128
READ_AT_ONCE = 2**14
"""So many points fit the processor's cache."""


class Codebook(NamedTuple):
    """How vectors of about unit length and of even width become short codes, and their cells."""

    steps: np.ndarray
    """[D]"""
    centres: np.ndarray
    """[2, K, D / 2], of the even and of the odd places in a vector."""

    @classmethod
    def fit(cls, sample: np.ndarray, expected: float) -> "Codebook":
        """From a `sample` [N, D] of the so many vectors that it will file."""
        count = int(np.clip(np.sqrt(expected / POINTS_PER_CELL), 1, MOST_CENTRES))
        count = min(count, len(sample))
        drawn = np.random.default_rng(0).permutation(sample)[: count * SAMPLE_PER_CENTRE]
        centres = [_means(np.ascontiguousarray(drawn[:, half::2]), count) for half in (0, 1)]
        return cls(STEP * np.sqrt((sample**2).mean(axis=0)) + 1e-4, np.array(centres))

    def file(self, vectors: np.ndarray) -> Arrays:
        """One photo's entry. A code has two levels in each byte, and its squared length last."""
        levels = (vectors / self.steps + 8).clip(0, 15).astype(np.uint8)
        length = (((levels - 7.5) * self.steps) ** 2).sum(axis=1) * LENGTH_LEVELS
        even, odd = (_distances(vectors[:, h::2], self.centres[h]).argmin(axis=1) for h in (0, 1))
        codes = np.column_stack(
            [levels[:, ::2] * 16 + levels[:, 1::2], length.round().clip(0, 255)]
        )
        cells = even * self.centres.shape[1] + odd
        return {"codes": codes.astype(np.uint8), "cells": cells.astype(np.int32)}


class Neighbours(NamedTuple):
    distances: np.ndarray
    """[Q, K]: squared, the nearest first, and infinite where there are no more."""
    photos: np.ndarray
    points: np.ndarray
    """[Q, K]: each one's row in its photo."""


class Index:
    """`entries` goes through what `Codebook.file` made of each photo, and is called twice."""

    def __init__(self, codebook: Codebook, entries: Callable[[], Iterable[Arrays]]) -> None:
        self.codebook, (_, centres, half) = codebook, codebook.centres.shape
        cells = np.concatenate([entry["cells"] for entry in entries()])
        self._starts = np.r_[0, np.bincount(cells, minlength=centres**2).cumsum()]
        places = np.empty(len(cells), np.int32)
        places[np.argsort(cells, kind="stable")] = np.arange(len(cells), dtype=np.int32)
        del cells
        # The last place belongs to no photo. It fills up a query whose cells hold too few points.
        self._codes = np.zeros((len(places) + 1, half + 1), np.uint8)
        self._photos = np.full(len(places) + 1, -1, np.int32)
        self._points = np.zeros(len(places) + 1, np.uint16)
        done = 0
        for photo, entry in enumerate(entries()):
            own = places[done : (done := done + len(entry["codes"]))]
            self._codes[own], self._photos[own] = entry["codes"], photo
            self._points[own] = np.arange(len(own))

    def nearest(self, vectors: np.ndarray, count: int, read: int, shown: np.ndarray) -> Neighbours:
        """For each of `vectors` [Q, D], the nearest `count` of the `read` points that it looks at.

        Only the photos whose place in `shown` is true take part.
        """
        places = self._places(vectors, max(read, count))
        # A byte is 16 × even + odd, so the product with a vector needs only it and its low half.
        even, odd = (-2 * (vectors * self.codebook.steps)[:, half::2] for half in (0, 1))
        last = np.zeros((len(vectors), 1))
        by_byte, by_low = (
            torch.from_numpy(np.hstack(each).astype(np.float32))[:, None]
            for each in ([even / 16, last + 1 / LENGTH_LEVELS], [odd - even / 16, last])
        )
        codes, distances = (
            torch.from_numpy(self._codes),
            torch.empty(len(places), 1, places.shape[1]),
        )
        step = max(1, READ_AT_ONCE // places.shape[1])
        for at in range(0, len(places), step):
            rows, wanted = slice(at, at + step), torch.from_numpy(places[at : at + step])
            some = codes.index_select(0, wanted.view(-1)).view(*wanted.shape, -1)
            whole = by_byte[rows] @ some.float().mT
            torch.baddbmm(whole, by_low[rows], (some & 15).float().mT, out=distances[rows])
        constant = (vectors**2).sum(axis=1) - 7.5 * (even + odd).sum(axis=1)
        every = distances[:, 0].numpy() + constant[:, None]
        every += np.where(np.append(shown, False), np.float32(0), np.inf).take(
            self._photos.take(places)
        )
        best = _least(every, count)
        places = places.take(best)
        return Neighbours(every.take(best), self._photos.take(places), self._points.take(places))

    def _places(self, vectors: np.ndarray, read: int) -> np.ndarray:
        """[Q, read]: where the points of each vector's nearest cells lie."""
        centres, near, gaps = self.codebook.centres, [], []
        for half in (0, 1):
            distances = _distances(vectors[:, half::2], centres[half])
            best = _least(distances, NEAR_CENTRES)
            near.append(best % centres.shape[1])
            gaps.append(distances.take(best))
        order = _least(
            (gaps[0][:, :, None] + gaps[1][:, None]).reshape(len(vectors), -1), NEAR_CELLS
        )
        cells = (near[0][:, :, None] * centres.shape[1] + near[1][:, None]).take(order)
        starts, total = self._starts[cells], self._starts[-1]
        ends = np.minimum((self._starts[cells + 1] - starts).cumsum(axis=1), read)
        starts, ends = (
            np.c_[starts, np.full(len(ends), total)],
            np.c_[ends, np.full(len(ends), read)],
        )
        counts = np.diff(ends, axis=1, prepend=0)
        places = (starts - ends + counts).ravel().repeat(counts.ravel()).reshape(-1, read)
        return np.minimum(places + np.arange(read), total)


def _least(values: np.ndarray, count: int) -> np.ndarray:
    """[Q, count]: the flat places of each row's least, in order, for float32 values [Q, N].

    A column's number replaces the last bits of its value, as sorting is far quicker than argsort.
    """
    columns = np.arange(values.shape[1], dtype=np.int32)
    low = (1 << values.shape[1].bit_length()) - 1
    packed = np.sort(
        (values + 4).view(np.int32) & ~low | columns
    )  # Positive floats sort as integers.
    return (packed[:, :count] & low) + np.arange(0, values.size, len(columns))[:, None]


def _distances(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Half the squared ones, less a constant for each vector."""
    return (centres**2).sum(axis=1) / 2 - np.ascontiguousarray(vectors) @ centres.T


def _means(vectors: np.ndarray, count: int) -> np.ndarray:
    """Lloyd's k-means, from the first vectors."""
    centres = vectors[:count].copy()
    for _ in range(6):
        nearest, sums = _distances(vectors, centres).argmin(axis=1), centres.copy()
        np.add.at(sums, nearest, vectors)
        centres = sums / (1 + np.bincount(nearest, minlength=count)[:, None]).astype(np.float32)
    return centres
