"""Captures as the text files that Program MARK and R's secr read."""

import re
import statistics
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

import frame
from frame_wildlife.catalog.histories import Captures, Occasion
from frame_wildlife.catalog.user_tables import UserTable, periods, read_user_table
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.encounters import metres_between
from frame_wildlife.tables.cells import numbers, plain_name
from frame_wildlife.tables.problems import ROW, SOURCE

MARK_START = "/* Capture histories from frame"
CAPTURES_START = "# Captures for secr, from frame"
TRAPS_START = "# Traps for secr, from frame"
STATION_METRES = 30
"""Photos this near to each other come from one trap, though their positions differ."""
LISTED_METRES = 200
"""A photo whose camera is not listed goes to the nearest trap within this distance."""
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


def mark_text(captures: Captures) -> str:
    """An encounter histories file, with one group: `/*name*/ 0110 1;`."""
    table = captures.table()
    names = _tokens(table["identity"], "_")
    lines = [f"{MARK_START}: {len(captures.occasions)} occasions, 1 group */"]
    for number, each in enumerate(captures.occasions, 1):
        lines.append(f"/* occasion {number}: {_token(each.name, '_')} */")
    for name, history in zip(table["identity"], table["ch"], strict=True):
        lines.append(f"/*{names[name]}*/ {history} 1;")
    return "\n".join([*lines, ""])


def secr_texts(captures: Captures, listed: UserTable | None) -> tuple[Captures, list[str]]:
    """The captures at traps, and the two files of one session of "proximity" detectors."""
    sightings = [each for each, _ in captures.seen]
    traps, in_degrees = (_traps_seen(sightings), True) if listed is None else _read_traps(listed)
    if listed is None:
        frame.note(
            "The traps are the places that have a named photo, taken to have worked throughout."
            " Density is too high without those that saw nothing: list them all with --traps."
        )
    by_name = {} if listed is None else {trap.name.casefold(): trap for trap in traps}
    caught, placed, unplaced = set(), [], []
    for each, occasion in captures.seen:
        trap = by_name.get(plain_name(each.facts.get("camera", "")).casefold())
        if not (trap := trap or _nearest(each, traps if in_degrees else [], LISTED_METRES)):
            unplaced.append(each.path)
        elif not trap.worked(captures.occasions[occasion]):
            raise frame.FrameError(
                f"--traps: '{trap.name}' was not working in {captures.occasions[occasion].name},"
                f" but took {each.path} then; correct its start or end"
            )
        else:
            caught.add((str(each.identity), occasion + 1, trap.name))
            placed.append((each, occasion))
    if not caught:
        raise frame.FrameError(
            "no photo can be placed at a trap; give photos a position, or a `camera` that --traps"
            " lists with its own"
        )
    if unplaced:
        frame.note(f"Left out {len(unplaced):,} photos at no trap, such as {unplaced[0]}.")

    animals = _tokens(sorted({name for name, _, _ in caught}), "_")
    detectors = _tokens([trap.name for trap in traps], "")  # secr bars "_" from a trap's name.
    count = len(captures.occasions)
    capture_lines = [
        CAPTURES_START,
        f"# read.capthist(captfile, trapfile, detector = 'proximity', noccasions = {count})",
        "# Session ID Occasion Detector",
        *(f"1 {animals[name]} {at} {detectors[trap]}" for name, at, trap in sorted(caught)),
    ]
    places = [trap.position for trap in traps]
    system, places = _in_metres(places) if in_degrees else ("as given", places)
    trap_lines = [TRAPS_START, f"# Detector x y (metres, {system}), and its use on each occasion"]
    for trap, (y, x) in zip(traps, places, strict=True):
        usage = "".join(str(int(trap.worked(each))) for each in captures.occasions)
        trap_lines.append(f"{detectors[trap.name]} {x:.1f} {y:.1f} {usage}")
    return captures._replace(seen=placed), [
        "\n".join([*lines, ""]) for lines in (capture_lines, trap_lines)
    ]


def _traps_seen(sightings: Sequence[Sighting]) -> list[Trap]:
    traps: list[Trap] = []
    for each in sightings:
        if each.position and not _nearest(each, traps, STATION_METRES):
            name = each.facts.get("camera", "trap")
            if name in {trap.name for trap in traps}:  # It was moved, or has no serial number.
                name = f"{name}.{len(traps) + 1}"
            traps.append(Trap(name, each.position, [("", "")]))
    return traps


def _nearest(sighting: Sighting, traps: Sequence[Trap], within: float) -> Trap | None:
    if not (position := sighting.position) or not traps:
        return None
    nearest = min(traps, key=lambda trap: metres_between(position, trap.position))
    return nearest if metres_between(position, nearest.position) <= within else None


def _read_traps(listed: UserTable) -> tuple[list[Trap], bool]:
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


def _in_metres(places: Sequence[tuple[float, float]]) -> tuple[str, list[tuple[float, float]]]:
    """Latitudes and longitudes as y and x, in the UTM zone of the middle one."""
    import rasterio.warp  # Slow to load, and no other job of a catalogue needs it.

    latitudes, longitudes = zip(*places, strict=True)
    zone = int((statistics.median_low(longitudes) + 180) // 6) % 60 + 1
    system = f"EPSG:{(32600 if statistics.median_low(latitudes) >= 0 else 32700) + zone}"
    xs, ys = rasterio.warp.transform("EPSG:4326", system, longitudes, latitudes)
    return system, list(zip(ys, xs, strict=True))


def _tokens(names: Iterable[str], also: str) -> dict[str, str]:
    """A distinct word of plain ASCII for each name. One that is plain already stays as it is."""
    tokens: dict[str, str] = {}
    taken = {"NA", "NONE"}  # R's missing value, and secr's "no animal".
    for name in sorted(names, key=lambda name: _token(name, also) != name):
        token, copy = _token(name, also), 1
        while token in taken:
            token = f"{_token(name, also)}.{(copy := copy + 1)}"
        taken.add(tokens.setdefault(name, token))
    if respelt := [f"'{name}' as {token}" for name, token in tokens.items() if name != token]:
        frame.note(f"Names must be plain words there, so this writes {', '.join(respelt)}.")
    return tokens


def _token(name: str, also: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(rf"[^A-Za-z0-9.{also}-]+", "-", letters) or "x"
