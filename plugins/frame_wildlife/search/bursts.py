"""Finding near copies, which are one piece of evidence whatever their details say."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet

from frame_wildlife.search.body import blur

COPY = 0.8
"""The correlation of two glances, once aligned, above which they are frames of one burst."""
ALIGNED_WITH = 4
GLANCE = 48


def glance_at(photo: Image.Image) -> np.ndarray:
    return np.asarray(photo.resize((GLANCE, GLANCE), Image.Resampling.BOX).convert("L"))


def near_copies(photo: Callable[[int], Image.Image], individuals: np.ndarray) -> np.ndarray:
    """A number for each photo, which those of one individual share if they are near copies."""
    numbers = np.arange(len(individuals))
    for own in pd.Series(individuals).groupby(individuals).indices.values():
        numbers[own] = own[bursts([glance_at(photo(row)) for row in own.tolist()], own)]
    return numbers


def bursts(glances: Sequence[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """A number for each photo of one animal, which those of one label share, as do near copies."""
    together, first = DisjointSet(range(len(labels))), {}  # type: ignore[var-annotated]
    for row, label in enumerate(labels):
        together.merge(row, first.setdefault(label, row))
    greys = [each.astype(np.float32) for each in glances]
    sharp = [blur(grey, 0.8) - blur(grey, 4) for grey in greys]
    rough = np.array([(blur(grey, 3) - grey.mean())[::2, ::2].ravel() for grey in greys])
    rough /= np.linalg.norm(rough, axis=1, keepdims=True) + 1e-6
    for row, own in enumerate(rough):
        others = (
            int(other) for other in np.argsort(-(rough @ own)) if labels[other] != labels[row]
        )
        for other in islice(others, ALIGNED_WITH):
            if not together.connected(row, other) and _alike(sharp[row], sharp[other]) > COPY:
                together.merge(row, other)
    return np.array([together[row] for row in range(len(labels))])


def _alike(one: np.ndarray, other: np.ndarray) -> float:
    """Background and all, after the small shift, turn and zoom of a camera in the hand."""
    warp, stop = np.eye(2, 3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT, 6, 0)
    warp[:, 2] = cv2.phaseCorrelate(one, other)[0]
    with suppress(cv2.error):  # It fails on pictures that have nothing in common.
        cv2.findTransformECC(one, other, warp, cv2.MOTION_AFFINE, stop, None, 7)  # type: ignore[call-overload]
        return cv2.findTransformECC(one, other, warp, cv2.MOTION_AFFINE, stop, None, 1)[0]  # type: ignore[call-overload]
    return 0
