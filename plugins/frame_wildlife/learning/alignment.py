"""Finding the same points of a coat in photos of different encounters."""

from collections.abc import Iterator

import cv2
import numpy as np

import frame
from frame_wildlife.search.gather import Search
from frame_wildlife.search.trials import Known, facing
from frame_wildlife.search.warp import Canvas, pattern_of

LEAST_MATCHES = 6
AGREES, ALIGNED = 0.55, 0.2
"""Two photos are aligned if their patterns correlate so well on this share of the body."""
RIVALS, AHEAD = 3, 1.3
"""Any coat can be bent to agree somewhat, so that share must also be ahead of other animals'."""
NEAR, NEAR_IN_SIZES = 3.5, 0.4
TURN = 0.6
"""How far two points may differ in turn and size from what the warp says, as a complex log."""


def aligned_points(search: Search, known: Known, describer: str) -> Iterator[np.ndarray]:
    """For each two photos of one animal that align: [M, 4], a photo and its point, and the other's.

    The search gives a few matches. The warp that starts from those also pairs the points whose
    descriptors did not match, and those have the most to teach.
    """
    for row in frame.track(range(len(known.named)), "Aligning"):
        shown = known.apart_from(row) & facing(known.sides, known.sides[row])
        own = shown & (known.individuals == known.individuals[row])
        if not known.named[row].identity or not own.any():
            continue
        query = search.gallery[row]
        canvas = Canvas(pattern_of(query, describer), query.outline.mask)
        found = {
            n: m for n, m in search.find(query, shown).matches.items() if len(m) >= LEAST_MATCHES
        }
        rivals = [other for other in found if not own[other]][:RIVALS]
        laid = {
            other: canvas.laid(pattern_of(subject, describer), query, subject, found[other])
            for other in [*filter(own.__getitem__, found), *rivals]
            for subject in [search.gallery[other]]
        }
        shares = {other: canvas.share(each[1] > AGREES) for other, each in laid.items()}
        least = max([ALIGNED, *(AHEAD * shares[other] for other in rivals)])
        for other, (places, correlation) in laid.items():
            if own[other] and shares[other] >= least:
                here, there = (search.gallery[n].marks(describer).points for n in (row, other))
                ours, theirs = _paired(here, there, places, cv2.resize(correlation, canvas.size))
                yield np.c_[np.full(len(ours), row), ours, np.full(len(ours), other), theirs]


def _paired(
    here: np.ndarray, there: np.ndarray, places: np.ndarray, correlation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the points that the warp to `places` lays on each other."""

    def at(values: np.ndarray, shift: complex = 0) -> np.ndarray:
        where = (here[None, :, :2] + np.array([shift.real, shift.imag], "f4")) / 2 - 0.25
        return cv2.remap(values, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)[0]

    def landing(shift: complex) -> np.ndarray:
        return (2 * at(places, shift) + 0.5) @ np.array([1, 1j])

    # The turn and the scale of the warp around each point.
    pose = ((landing(8) - landing(-8)) + (landing(8j) - landing(-8j)) / 1j) / 32 + 1e-9
    change = there[:, 3] / here[:, 3:] * np.exp(1j * (there[:, 2] - here[:, 2:3]))
    apart = abs(landing(0)[:, None] - there[:, :2] @ np.array([1, 1j]))
    fits = (apart < np.maximum(NEAR, NEAR_IN_SIZES * there[:, 3])) & (
        abs(np.log(change / pose[:, None])) < TURN
    )
    ours = np.flatnonzero(fits.any(axis=1) & (at(correlation) > AGREES))
    return ours, np.where(fits, apart, np.inf)[ours].argmin(axis=1)
