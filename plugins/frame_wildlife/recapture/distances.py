"""Stations on the ground: how far apart they are, and where they lie on a plan in metres."""

import math
import statistics
from collections.abc import Sequence

import frame
from frame_wildlife.photos.distances import metres_between
from frame_wildlife.recapture.fieldwork import Position

METRES_A_DEGREE = 111_000


def apart(one: Position, other: Position) -> float:
    """In metres. Degrees cannot be compared with metres, and so are near to none."""
    if one.in_degrees != other.in_degrees:
        return math.inf
    return (metres_between if one.in_degrees else math.dist)(one[:2], other[:2])


def in_metres(positions: Sequence[Position]) -> tuple[str, list[tuple[float, float]]]:
    """The system's name, and x and y. Degrees go into the UTM zone of the middle position."""
    if not any(each.in_degrees for each in positions):
        return "as given", [(each.east, each.north) for each in positions]
    if not all(each.in_degrees for each in positions):
        raise frame.FrameError(
            "some stations have latitude and longitude, and others x and y; give all in one way"
        )
    import rasterio.warp  # Slow to load, and no other job of a catalogue needs it.

    latitudes, longitudes, _ = zip(*positions, strict=True)
    zone = int((statistics.median_low(longitudes) + 180) // 6) % 60 + 1
    system = f"EPSG:{(32600 if statistics.median_low(latitudes) >= 0 else 32700) + zone}"
    xs, ys = rasterio.warp.transform("EPSG:4326", system, longitudes, latitudes)
    return system, list(zip(xs, ys, strict=True))
