"""The true area of a map's cells, whatever its projection."""

import numpy as np

from frame_wildlife.mapping.cells import Cells, Part

EQUATOR_KM, ECCENTRICITY_SQUARED = 6378.137, 0.00669437999014  # WGS 84.
STEP = 0.01  # Of a cell.


def square_km(cells: Cells, part: Part) -> np.ndarray:
    """From how far a small step across, and one down, moves each cell's centre on the ellipsoid."""
    centre, across, down = (
        _on_the_ellipsoid(*cells.centres(part, shift)) for shift in ((0, 0), (STEP, 0), (0, STEP))
    )
    return np.linalg.norm(np.cross(across - centre, down - centre), axis=1) / STEP**2


def _on_the_ellipsoid(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    north, east = np.radians(latitude), np.radians(longitude)
    radius = EQUATOR_KM / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(north) ** 2)
    ring = radius * np.cos(north)
    height = radius * (1 - ECCENTRICITY_SQUARED) * np.sin(north)
    return np.c_[ring * np.cos(east), ring * np.sin(east), height]
