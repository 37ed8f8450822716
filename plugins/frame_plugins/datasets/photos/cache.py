"""Decoded photos, kept between epochs."""

from typing import Any

import numpy as np


class PhotoCache:
    """One block, which takes memory only as it fills. Separate arrays would fragment the heap, and
    take half as much again."""

    def __init__(self, photos: int, size: int) -> None:
        self._block = np.empty((photos, 3, size, size), np.uint8)
        self._free = list(reversed(range(photos)))
        self._places: dict[int, int] = {}

    def get(self, row: int) -> np.ndarray | None:
        return self._block[self._places[row]].copy() if row in self._places else None

    def keep(self, row: int, pixels: np.ndarray) -> None:
        """Nothing is evicted: under shuffling, no photo is likelier to come next than another."""
        try:
            place = self._free.pop()  # One step, so that no two threads get the same place.
        except IndexError:
            return
        self._block[place] = pixels
        self._places[row] = place

    def __reduce__(self) -> tuple[Any, ...]:
        """A spawned worker starts with an empty one."""
        return PhotoCache, (len(self._block), self._block.shape[-1])
