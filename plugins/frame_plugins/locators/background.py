"""Telling an animal from the background of a fixed camera, by its other frames and by its patches.

The other frames say where something has changed. That may be an animal, but also a shadow, grass in
the wind, or the place that an animal has left. A transformer's patches tell these apart, since a
rock in shadow still looks like the other rocks.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from frame_wildlife.photos import Still

CHANGED, UNCHANGED = 0.5, 0.75
"""Agreements with other frames: below the first a part has changed, and above the second not."""
LEAST_CELLS = 8
"""Of a change, among the 2,000 or so of a frame. An animal that small shows no marks."""
COMPARABLE = 0.5
"""The share of a frame that other visits must explain, for the rest to count as changed."""
DOUBTFUL, FOREIGN, CLEAR, PLAIN = 0.27, 0.4, 0.5, 0.58
"""Degrees of strangeness, which is 1 less a changed patch's best cosine with the background. They
earn a closer look; belong to an animal; prove one that also stands out; and prove one by itself."""
SCENERY = 0.3
"""What stands out is rocks or trees, if it has more than this share of a frame and is at rest."""
FROZEN = 5
"""No animal keeps quite still for so many more frames, unless it sleeps."""
FINE = 256
KIN = 0.6
"""The cosine with a changed patch from which one that has lain still is of the same animal."""


class Evidence(NamedTuple):
    """Maps from 0 to 1 that span the frame."""

    changed: np.ndarray
    background: np.ndarray
    """What other visits show too, and so is never part of an animal."""
    comparable: bool
    """Whether other visits explain most of the frame. If not, an animal may lie still unseen."""

    def within(self, corners: np.ndarray) -> "Evidence":
        """For left, top, right and bottom, as fractions of the sides."""
        left, top, right, bottom = (corners * FINE).round().astype(int)
        maps = (cv2.resize(each, (FINE, FINE))[top:bottom, left:right] for each in self[:2])
        return Evidence(next(maps), next(maps), self.comparable)


class Finding(NamedTuple):
    belonging: np.ndarray | None
    """From -1 to 1 for each patch, or None if no animal is proven."""
    strangeness: np.ndarray

    def suspect(self) -> np.ndarray | None:
        """The patches of the strangest change, if that earns a closer look."""
        labels, _ = ndimage.label(self.strangeness > 0)
        if np.sort(self.strangeness, axis=None)[-2] < DOUBTFUL:
            return None
        return labels == np.bincount(labels.ravel(), self.strangeness.ravel() ** 3).argmax()


def is_unchanged(still: Still) -> bool:
    """Whether all of it is as on other visits. It costs no look by the model."""
    return not _patches_of(still.settled < CHANGED).any()


def evidence_of(still: Still) -> Evidence | None:
    """None where the other frames say nothing: none is like it, or nothing moved on its visit."""
    new, background = still.settled < CHANGED, still.settled > UNCHANGED
    moved = _moved(still.beside)
    comparable = bool(np.mean(~new) > COMPARABLE)
    if moved is not None and _patches_of(moved & new).any():
        # An animal that lingers has moved only in part, but all of it is new.
        near = ndimage.binary_dilation(moved, iterations=3) if comparable else moved
        changed = near & ~background & (new | moved)
    elif comparable:
        changed = _patches_of(new)
    else:
        return None
    return Evidence(changed.astype(np.float32), background.astype(np.float32), comparable)


def may_be_resting(still: Still, figure: np.ndarray) -> bool:
    """Whether what stands out may be an animal, in a frame that is like most others of its visit.

    It may if the few changes on that visit were its own, or if there were none in a short burst.
    """
    if not still.beside:
        return True
    if figure.mean() > SCENERY:
        return False
    stirred = _patches_of(np.min(still.beside, axis=0) < CHANGED)
    if not stirred.any():
        return len(still.beside) < FROZEN
    inside = cv2.resize(figure.astype(np.uint8), stirred.shape[::-1])
    return bool(ndimage.binary_dilation(inside, iterations=3)[stirred].mean() > 0.6)


def finding_of(evidence: Evidence, tokens: np.ndarray, salient: np.ndarray | None) -> Finding:
    """For patches [rows, columns, D]. `salient` is from -1 to 1, where anything stands out."""
    grid, shape = tokens.shape[:2], tokens.shape[1::-1]
    share, background = (cv2.resize(m, shape, interpolation=cv2.INTER_AREA) for m in evidence[:2])
    stands_out = np.zeros(grid, bool) if salient is None else salient > 0.3
    agreed = bool(stands_out.any() and share[stands_out].mean() > 0.4)
    changed = share > 0.3
    found = _weighed(tokens, salient, changed, background, agreed)
    stirred = stands_out.mean() < SCENERY and changed[stands_out].any()
    if found.belonging is None and stirred and not evidence.comparable:
        # It may have lain still for all of its only visit.
        return _weighed(
            tokens, salient, changed | stands_out & (background < 0.5), background, True
        )
    return found


def _weighed(
    tokens: np.ndarray,
    salient: np.ndarray | None,
    changed: np.ndarray,
    background: np.ndarray,
    agreed: bool,
) -> Finding:
    """`agreed` says that what stands out is also what has changed."""
    grid = changed.shape
    stands_out = np.zeros(grid, bool) if salient is None else salient > 0.3
    unproven = stands_out & (background < 0.5) & (agreed or stands_out.mean() < SCENERY)
    ground = ~ndimage.binary_dilation(changed) & ~unproven
    if not ground.any():  # Something fills the view.
        return Finding(np.ones(grid, np.float32) if salient is None else salient, changed * 1.0)

    def likeness(others: np.ndarray) -> np.ndarray:
        return (tokens @ tokens[others].T).max(axis=2)

    like_ground = likeness(ground)
    strangeness = (1 - like_ground) * changed
    seeds = (strangeness > FOREIGN) & (stands_out | (not agreed))
    if np.sum(seeds & (strangeness > (CLEAR if agreed else PLAIN))) < 3:
        return Finding(None, strangeness)
    whole = stands_out.mean() < SCENERY or changed[stands_out].mean() > 0.75
    kin = (likeness(seeds) > np.maximum(like_ground, KIN)) & (changed | (unproven & whole))
    kin |= seeds | (stands_out & changed & agreed)
    body = ndimage.binary_propagation(seeds, mask=kin) & (background < 0.8)
    inside = salient.clip(0.5) if agreed and salient is not None else 1
    belonging = np.where(body, inside, -0.6).astype(np.float32)
    return Finding(belonging if body.any() else None, strangeness)


def _moved(beside: list[np.ndarray]) -> np.ndarray | None:
    """What most other frames of the visit do not show. That includes a bush which the animal hid in
    half of them, so what hardly any of them shows comes first."""
    for share in (0.75, 0.5) if beside else ():
        if (moved := _patches_of(np.quantile(beside, share, axis=0) < CHANGED)).any():
            return moved
    return None


def _patches_of(cells: np.ndarray) -> np.ndarray:
    """Without its specks."""
    labels, _ = ndimage.label(cells)
    return cells & (np.bincount(labels.ravel())[labels] >= LEAST_CELLS)
