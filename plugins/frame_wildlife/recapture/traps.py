"""Where the cameras stood, and when they worked."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

import frame
from frame_wildlife.photos.distances import metres_between
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.histories import Occasion
from frame_wildlife.tables.cells import numbers, plain_name
from frame_wildlife.tables.problems import ROW, SOURCE
from frame_wildlife.tables.user_tables import UserTable, periods, read_user_table

STATION_METRES = 30
"""Photos this near to each other come from one trap, though their positions differ."""
WIDEST_METRES = 500_000
METRES_A_DEGREE = 111_000
TRAP_COLUMNS = {
    "camera": ("trap", "trap_id", "station", "detector", "camera_id"),
    "latitude": ("lat",),
    "longitude": ("lon", "long", "lng"),
    "x": ("easting",),
    "y": ("northing",),
    "start": ("start_date", "setup_date", "from"),
    "end": ("end_date", "retrieval_date", "to"),
}


class Trap(NamedTuple):
    name: str
    position: tuple[float, float]
    """Latitude and longitude, or y and x in metres."""
    working: list[tuple[str, str]]
    """Spans of ISO dates, of which "" is an open end."""

    def worked(self, occasion: Occasion) -> bool:
        return not occasion.start or any(
            start[: len(occasion.end)] <= occasion.end
            and (not end or occasion.start[: len(end)] <= end)
            for start, end in self.working
        )


def traps_seen(sightings: Sequence[Sighting]) -> list[Trap]:
    traps: list[Trap] = []
    for each in sightings:
        if each.position and not nearest_trap(each, traps, STATION_METRES):
            name = each.facts.get("camera", "trap")
            if name in {trap.name for trap in traps}:  # It was moved, or has no serial number.
                name = f"{name}.{len(traps) + 1}"
            traps.append(Trap(name, each.position, [("", "")]))
    return traps


def nearest_trap(sighting: Sighting, traps: Sequence[Trap], within: float) -> Trap | None:
    if not (position := sighting.position) or not traps:
        return None
    nearest = min(traps, key=lambda trap: metres_between(position, trap.position))
    return nearest if metres_between(position, nearest.position) <= within else None


def read_traps(listed: UserTable) -> tuple[list[Trap], bool]:
    """A trap that worked in several spells has a row for each."""
    needs = [["camera"], ["latitude", "y"], ["longitude", "x"]]
    table = read_user_table(listed, TRAP_COLUMNS, "--traps", needs)
    in_degrees = "x" not in table or "y" not in table
    if in_degrees and ("latitude" not in table or "longitude" not in table):
        raise frame.FrameError("--traps: give latitude and longitude, or x and y in metres")
    axes = ("latitude", "longitude") if in_degrees else ("y", "x")
    north, east = (numbers(table, name, ".", small=in_degrees) for name in axes)
    limits = (90, 180) if in_degrees else (1e8, 1e8)
    traps: dict[str, Trap] = {}
    for row, span in enumerate(periods(table)):
        name, position = plain_name(table["camera"][row]), (north[row], east[row])
        trap = traps.setdefault(name.casefold(), Trap(name, position, []))
        trap.working.append(span)
        where = f"{table[SOURCE][row]}, row {table[ROW][row]}"
        if not (name and abs(position[0]) <= limits[0] and abs(position[1]) <= limits[1]):
            raise frame.FrameError(f"{where}: a trap needs a name, and its {' and '.join(axes)}")
        if trap.position != position:
            raise frame.FrameError(f"{where}: '{name}' has two positions; name each place apart")
    spread = pd.concat([north - north.median(), east - east.median()], axis=1)
    if in_degrees:
        spread = ((spread + 180) % 360 - 180) * METRES_A_DEGREE
    if (far := spread.abs().max(axis=1) > WIDEST_METRES).any():
        raise frame.FrameError(
            f"{table[SOURCE][0]}, row {table[ROW][far.idxmax()]}: '{table['camera'][far.idxmax()]}'"
            f" is over {WIDEST_METRES // 1000} km from the other traps; correct or remove it"
        )
    if not in_degrees and north.abs().max() <= 90 and east.abs().max() <= 180:
        frame.note("--traps: x and y count as metres; head degrees `longitude` and `latitude`.")
    return list(traps.values()), in_degrees


def in_metres(places: Sequence[tuple[float, float]]) -> tuple[str, list[tuple[float, float]]]:
    """Latitudes and longitudes as y and x, in the UTM zone of the middle one."""
    import rasterio.warp  # Slow to load, and no other job of a catalogue needs it.

    latitudes, longitudes = zip(*places, strict=True)
    zone = int((statistics.median_low(longitudes) + 180) // 6) % 60 + 1
    system = f"EPSG:{(32600 if statistics.median_low(latitudes) >= 0 else 32700) + zone}"
    xs, ys = rasterio.warp.transform("EPSG:4326", system, longitudes, latitudes)
    return system, list(zip(ys, xs, strict=True))
