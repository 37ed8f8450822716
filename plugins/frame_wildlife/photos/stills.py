"""What a fixed camera's other frames say of each one: which parts are its background or its banner.

A part is background if it looks the same on other visits, since an animal may lie still for one
visit but does not come back to the same pose. Parts are compared by the correlation of their fine
pattern, which neither exposure nor infrared light changes much.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

GLANCE = 256
"""The longer side of the grey pictures that are compared."""
CELL = 4
ANOTHER_VISIT, LONGEST_VISIT = timedelta(minutes=30), timedelta(hours=2)
MOST_OF_A_VISIT = 200
UNTIMED_VISIT = 10
"""With no times, so many files in a row may be one visit."""
VISITS, OF_EACH, OF_ITS_OWN = 8, 3, 8
"""How many visits a frame is compared with, and with how many frames of those and of its own."""
NOISE = 0.012**2
"""The variance of a pattern that is only the sensor's noise."""
SAME = 0.6
"""The correlation from which two parts show the same thing."""
FARTHEST_SHIFT = 12
TALLEST_BANNER = 0.15


class Pattern(NamedTuple):
    fine: np.ndarray
    variance: np.ndarray
    """For each cell."""


class View:
    """The frames that one camera took from one place, in order, each as a grey glance."""

    def __init__(self, glances: Sequence[np.ndarray], times: Sequence[datetime | None]) -> None:
        rows, height = _between_banners(glances), len(glances[0])
        self.scene = rows.start / height, rows.stop / height
        """Its top and its bottom between any banners, as shares of the height."""
        self.glances = [each[rows] for each in glances]
        self.times, self.visits = times, _visits(times)
        rough = np.array([_rough(each) for each in self.glances])
        self._likeness = rough @ rough.T
        self._pattern = lru_cache(256)(lambda at: _pattern(self.glances[at]))

    @cached_property
    def fixed(self) -> bool:
        """Whether the frames share a background, as those from a camera in the hand do not."""
        if (count := len(self.glances)) < 2:
            return False
        shares = []
        for at in np.unique(np.linspace(0, count - 1, 15).astype(int)).tolist():
            own, nearest = self._pattern(at), np.argsort(-self._likeness[at])[:4].tolist()
            others = [self._pattern(other) for other in nearest if other != at]
            same = [_correlation(own, each)[own.variance > 2 * NOISE] > 0.8 for each in others]
            shares.append(max((each.mean() for each in same if each.size), default=0))
        return bool(np.median(shares) > 0.3)

    def agreement(self, at: int, other: int) -> np.ndarray:
        """For each cell, from 1 where the frames show the same down to 0, after any small shift."""
        own, theirs = self._pattern(at), self._pattern(other)
        found = _correlation(own, theirs)
        if np.mean(found > 0.8) < 0.9:  # Wind, warmth or a nose moves a camera a little.
            (across, down), _ = cv2.phaseCorrelate(own.fine, theirs.fine)
            if 0.3 < np.hypot(across, down) < FARTHEST_SHIFT:
                shift = np.array([[1, 0, -across], [0, 1, -down]], np.float32)
                moved = own.fine.copy()  # What has left the other's view counts as the same.
                cv2.warpAffine(
                    theirs.fine, shift, moved.shape[::-1], moved, borderMode=cv2.BORDER_TRANSPARENT
                )
                shifted = _correlation(own, Pattern(moved, _around(moved**2)))
                found = shifted if shifted.mean() > found.mean() else found
        return found

    def settled(self, at: int) -> np.ndarray:
        """How well each cell agrees with other visits. Of many, several must agree, since one may
        hold a copy of this very frame."""
        ranked: dict[int, list[int]] = {}
        for other in np.argsort(-self._likeness[at]).tolist():
            visit = int(self.visits[other])
            if (visit in ranked or len(ranked) < VISITS) and self._far_apart(at, other):
                ranked.setdefault(visit, []).append(other)
        maps = [np.zeros_like(self._pattern(at).variance)]
        for frames in ranked.values():
            best = self.agreement(at, frames[0])
            # Those of a visit that are least alike have their animal elsewhere.
            for other in _spread(frames, OF_EACH)[1:] if best.min() < SAME else ():
                best = np.maximum(best, self.agreement(at, other))
            maps.append(best)
            if len(maps) > 3 and np.sort(maps, axis=0)[-3].min() > SAME:
                return np.sort(maps, axis=0)[-3]
        shares = np.mean(np.array(maps) > SAME, axis=(1, 2))
        lit_alike = int(np.sum(shares > 0.7 * shares.max()))
        return np.sort(maps, axis=0)[-(1 + max(0, lit_alike - 1) // 3)]

    def within_its_visit(self, at: int) -> list[np.ndarray]:
        """How well each cell agrees with some frames of its own visit, that are like it at all."""
        own = [
            each for each in np.flatnonzero(self.visits == self.visits[at]).tolist() if each != at
        ]
        maps = [self.agreement(at, other) for other in _spread(own, OF_ITS_OWN)]
        shares = [float(np.mean(each > SAME)) for each in maps]
        best = max(shares, default=0)
        return [m for m, share in zip(maps, shares, strict=True) if share > best / 2 and best > 0.2]

    def _far_apart(self, at: int, other: int) -> bool:
        """Frames on either side of the end of a long visit may still show one pose."""
        if self.visits[at] == self.visits[other]:
            return False
        own, theirs = self.times[at], self.times[other]
        if own and theirs:
            return abs(own - theirs) > ANOTHER_VISIT or abs(at - other) > MOST_OF_A_VISIT / 2
        return abs(at - other) > UNTIMED_VISIT / 2


class Still:
    """One frame of a fixed camera, without its banner, for a locator's `locate_still`."""

    def __init__(self, view: View, at: int, read: Callable[[], Image.Image]) -> None:
        self._view, self._at, self._read = view, at, read

    @cached_property
    def photo(self) -> Image.Image:
        """Decoded when it is first asked for, which an empty frame seldom needs."""
        return self._read()

    @cached_property
    def settled(self) -> np.ndarray:
        """A map that spans the photo: near 1 where it looks as on other visits, and else near 0."""
        return self._view.settled(self._at)

    @cached_property
    def beside(self) -> list[np.ndarray]:
        """Such a map for each of a few other frames of its own visit, where any is like it."""
        return self._view.within_its_visit(self._at)


def _spread(items: Sequence[int], most: int) -> list[int]:
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def _visits(times: Sequence[datetime | None]) -> np.ndarray:
    """A number for each frame, which rises after each long pause. Wind or a timer can set a camera
    off all day, so no visit is longer than an animal's may be."""
    visits, first = [0], 0
    for at, (earlier, later) in enumerate(pairwise(times), 1):
        if earlier and later:
            ended = later - earlier > ANOTHER_VISIT or at - first >= MOST_OF_A_VISIT
            ended |= later - (times[first] or earlier) > LONGEST_VISIT
        else:
            ended = at - first >= UNTIMED_VISIT
        visits.append(visits[-1] + ended)
        first = at if ended else first
    return np.array(visits)


def _between_banners(glances: Sequence[np.ndarray]) -> slice:
    """A banner is a black or white bar along the top or the bottom, in nearly every frame."""
    some = np.array([glances[at] for at in _spread(range(len(glances)), 24)], np.float32)
    height = some.shape[1]

    def depth(frames: np.ndarray) -> int:
        # Each row's commonest shade is that of the bar, as its letters cover less than half.
        rows = np.median(frames[:, : max(3, round(TALLEST_BANNER * height))], axis=2)
        shade = np.median(rows[:, 0])
        if 40 < shade < 215:
            return 0
        plain = np.mean(np.abs(frames[:, : rows.shape[1]] - shade) < 10, axis=2)
        barred = np.quantile(plain, 0.1, axis=0) > 0.35
        edge = int(barred.argmin())
        return 0 if barred.all() or not edge else edge + 1

    return slice(depth(some), height - depth(some[:, ::-1]))


def _rough(glance: np.ndarray) -> np.ndarray:
    """Of unit length, and near that of another frame in the same light."""
    small = np.log(cv2.resize(glance, (32, 24), interpolation=cv2.INTER_AREA) + np.float32(16))
    small = (small - small.mean()).ravel()
    return small / (np.linalg.norm(small) + 1e-6)


def _pattern(glance: np.ndarray) -> Pattern:
    light = np.log(glance + np.float32(16))
    fine = cv2.GaussianBlur(light, (0, 0), 0.8) - cv2.GaussianBlur(light, (0, 0), 3)
    return Pattern(fine, _around(fine**2))


def _around(values: np.ndarray) -> np.ndarray:
    cells = [max(1, side // CELL) for side in values.shape[::-1]]
    return cv2.GaussianBlur(cv2.resize(values, cells, interpolation=cv2.INTER_AREA), (0, 0), 0.9)


def _correlation(one: Pattern, other: Pattern) -> np.ndarray:
    """Two plain parts agree, and a plain part does not agree with a patterned one."""
    shared = _around(one.fine * other.fine) + NOISE
    return (shared / np.sqrt((one.variance + NOISE) * (other.variance + NOISE))).clip(0, 1)
