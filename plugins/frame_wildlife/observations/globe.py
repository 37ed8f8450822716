"""Distances over the ground, as straight lines between points in space."""

import numpy as np
import pandas as pd

from frame_wildlife.observations.columns import POSITION
from frame_wildlife.tables.splits import KM_PER_DEGREE

RADIUS_KM = float(np.degrees(KM_PER_DEGREE))


def in_space(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """[N, 3] in km, in which a short straight line is the distance over the ground."""
    north, east = np.radians(latitude), np.radians(longitude)
    unit = np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return unit * RADIUS_KM


def on_the_globe(table: pd.DataFrame) -> np.ndarray:
    latitude, longitude = table[POSITION].to_numpy(float).T
    return in_space(latitude, longitude)


def chord(km: float) -> float:
    """The straight line between two points that are `km` apart over the ground."""
    return 2 * RADIUS_KM * float(np.sin(min(km / RADIUS_KM, np.pi) / 2))


def unwrapped(longitude: np.ndarray) -> np.ndarray:
    """Past 180 where the points lie on both sides of that meridian, so that near ones stay near."""
    shifted = longitude % 360
    return shifted if len(longitude) and np.ptp(shifted) < np.ptp(longitude) - 30 else longitude
