"""Telling two views of one animal from the pictures of two animals that stood together."""

import numpy as np

from frame_wildlife.search.gallery import Outline
from frame_wildlife.search.verify import MIN_POINTS


def side_by_side(one: Outline, other: Outline, matches: np.ndarray) -> bool:
    """Whether the `matches`, as in `Evidence`, lay the middle of each body outside the other.

    Boxes around neighbours overlap, and what they share then matches perfectly.
    """
    if len(matches) < MIN_POINTS:
        return False
    here, there = one.in_body(matches[:, :2]) @ [1, 1j], other.in_body(matches[:, 2:]) @ [1, 1j]
    return _lands_outside(one, here, other, there) and _lands_outside(other, there, one, here)


def _lands_outside(one: Outline, here: np.ndarray, other: Outline, there: np.ndarray) -> bool:
    centred = here - here.mean()
    turn = np.vdot(centred, there - there.mean()) / (np.vdot(centred, centred).real + 1e-6)
    middle = there.mean() + turn * (complex(*one.centre) - here.mean())
    return not (0 <= middle.real <= other.sides[0] and 0 <= middle.imag <= other.sides[1])
