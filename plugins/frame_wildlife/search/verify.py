"""Whether the points that two photos share lie as they would on one body."""

import cv2
import numpy as np

MIN_POINTS = 4  # Any three agree with some affine map.
TOLERANCE = 8
"""In the body's pixels."""
GIVE = 0.25
"""The share of their distance by which two points may shift, as a body bends and turns."""
FAR_APART = 30


def agreement(here: np.ndarray, there: np.ndarray, strict: bool) -> np.ndarray:
    """[M, M], from 0 to 1: how far each two matches of points [M, 4] tell of the same pose.

    Close points share most of their surroundings, so their agreement says little. If `strict`, the
    points' own directions and sizes are precise, and must agree too.
    """
    turns = (there[:, 3] / here[:, 3] * np.exp(1j * (there[:, 2] - here[:, 2]))).astype("c8")
    ours, theirs = (
        np.subtract.outer(z, z)
        for each in (here, there)
        for z in [each[:, :2].copy().view("c8")[:, 0]]
    )
    apart = abs(ours)
    agree = abs(theirs - ours * np.add.outer(turns / 2, turns / 2)) < TOLERANCE + GIVE * apart
    if strict:
        agree &= abs(np.subtract.outer(turns, turns)) < 0.6 * abs(turns)
    return agree * np.minimum(np.minimum(apart, abs(theirs) * 2) / FAR_APART, 1)


def inliers(
    here: np.ndarray, there: np.ndarray, weights: np.ndarray, agreeing: np.ndarray
) -> np.ndarray:
    """The rows of the matches that one affine map explains, or none if there are too few."""
    nothing, support = np.empty(0, int), weights
    for _ in range(4):  # Towards the largest group that agrees (Leordeanu and Hebert).
        support = np.sqrt(weights) * (agreeing @ support)
        support /= support.max() + 1e-12
    if (likely := support > 0.15).sum() < MIN_POINTS:
        return nothing
    ours, theirs = here[likely, :2], there[likely, :2]
    affine, _ = cv2.estimateAffine2D(ours, theirs, None, cv2.RANSAC, TOLERANCE - 1, 100, 0.99, 0)
    if affine is None or not np.isfinite(affine).all():
        return nothing
    errors = np.linalg.norm(here[:, :2] @ affine[:, :2].T + affine[:, 2] - there[:, :2], axis=1)
    rows = np.flatnonzero(errors < TOLERANCE + 1)
    return rows if len(rows) >= MIN_POINTS else nothing
