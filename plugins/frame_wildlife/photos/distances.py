"""Distances on the ground."""

import math

EARTH_RADIUS_METRES = 6_371_000


def metres_between(one: tuple[float, float], other: tuple[float, float]) -> float:
    """Each is a latitude and a longitude."""
    north, east, other_north, other_east = map(math.radians, (*one, *other))
    across = math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    haversine = min(1, math.sin((north - other_north) / 2) ** 2 + across)
    return 2 * EARTH_RADIUS_METRES * math.asin(math.sqrt(haversine))
