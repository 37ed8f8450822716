"""Reading a table of stations: frame's own, camtrapR's, Camtrap DP's, or secr's layout of traps."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import frame
from frame_wildlife.recapture.distances import METRES_A_DEGREE, apart
from frame_wildlife.recapture.fieldwork import Deployment, Fieldwork, Position, Station
from frame_wildlife.recapture.times import moments, require_order
from frame_wildlife.tables.cells import is_missing, name_key, numbers, plain_name
from frame_wildlife.tables.problems import ROW, SOURCE, place
from frame_wildlife.tables.reader import table_bytes
from frame_wildlife.tables.user_tables import UserTable, read_user_table

WIDEST_METRES = 500_000
ONE_STATION_METRES = 50
"""Two cameras that face each other may each have a position of their own."""
COLUMNS = {
    "station": (
        *("station_id", "station_name", "location_name", "trap", "trap_id", "trap_name"),
        *("detector", "location_id", "location", "placename"),
    ),
    "site": ("site_id", "site_name"),
    "camera": ("camera_id", "camera_name", "camera_serial", "serial", "serial_number"),
    "deployment": ("deployment_id",),
    "latitude": ("lat", "decimal_latitude"),
    "longitude": ("lon", "long", "lng", "decimal_longitude"),
    "x": ("easting", "utm_x", "utm_e", "utm_easting", "x_utm", "x_coord"),
    "y": ("northing", "utm_y", "utm_n", "utm_northing", "y_utm", "y_coord"),
    "start": (
        *("start_date", "setup_date", "deployment_start", "setup", "setup_datetime"),
        *("date_set", "set_date", "deployed", "date_deployed", "from"),
    ),
    "end": (
        *("end_date", "retrieval_date", "deployment_end", "retrieval", "retrieval_datetime"),
        *("retrieved", "date_retrieved", "to"),
    ),
    "start_time": ("setup_time",),
    "end_time": ("retrieval_time",),
}
NAMING = ("station", "site", "camera", "deployment")
_BREAKDOWN = re.compile(r"(?:problem|breakdown)(\d*)(from|to)")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def read_stations(given: UserTable, what: str) -> Fieldwork:
    """A station that had several cameras, or worked in several spells, has a row for each."""
    if not isinstance(given, pd.DataFrame) and Path(given).is_dir():
        given = Path(given, "deployments.csv")  # A Camtrap DP package.
    table = None if isinstance(given, pd.DataFrame) else _secr_layout(Path(given))
    if table is None:
        table = read_user_table(given, COLUMNS, what, [NAMING])
    if table.empty:
        raise frame.FrameError(f"{what} lists no station")
    names = _names(table)

    stations: dict[str, Station] = {}
    usages = table.get("_usage", [()] * len(table))
    for row, each in enumerate(map(Station, names, _positions(table, names), usages)):
        first = stations.setdefault(each.name.casefold(), each)
        if not first.position:
            stations[each.name.casefold()] = first._replace(position=each.position)
        elif each.position and apart(first.position, each.position) > ONE_STATION_METRES:
            raise frame.FrameError(
                f"{_where(table, row)}: '{each.name}' has two positions; name each place apart"
            )
    spelt = [stations[name.casefold()].name for name in names]
    deployments = tuple(dict.fromkeys(_deployments(table, spelt)))
    if not deployments and not any(each.position for each in stations.values()):
        found = ", ".join(name for name in table if not name.startswith("_"))
        raise frame.FrameError(
            f"{table[SOURCE][0]}: no position or date among {found}; head them latitude and"
            " longitude, or x and y in metres, and start and end"
        )
    return Fieldwork(tuple(stations.values()), deployments)


def stations_table(fieldwork: Fieldwork) -> pd.DataFrame:
    """In the form that `read_stations` reads."""
    rows = []
    for name, position, _ in fieldwork.stations:
        axes = ("latitude", "longitude") if not position or position.in_degrees else ("y", "x")
        own = [each for each in fieldwork.deployments if each.station == name]
        for each in own or [Deployment(name)]:
            row = {"station": name, **dict(zip(axes, position or (None, None), strict=False))}
            row |= {"camera": each.camera, "start": each.start, "end": each.end}
            for number, (first, last) in enumerate(each.breakdowns or [("", "")], 1):
                row |= {f"problem{number}_from": first, f"problem{number}_to": last}
            rows.append(row | ({"deployment": each.label} if each.label else {}))
    columns = None if rows else ["station", "latitude", "longitude", "start", "end"]
    return pd.DataFrame(rows, columns=columns)


def _where(table: pd.DataFrame, row: int) -> str:
    return place(table, table.index == row)


def _text(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table:
        return pd.Series("", table.index)
    return table[name].map(plain_name).mask(table[name].isin(["NA", "NaN"]), "")


def _names(table: pd.DataFrame) -> list[str]:
    # A site may be one station, or a whole area with many cameras.
    one_place = [name for name in ("latitude", "longitude", "x", "y") if name in table]
    areas = "site" in table and len(table.drop_duplicates(["site", *one_place])) > len(
        table.drop_duplicates("site")
    )
    names = pd.Series("", table.index)
    for column in sorted(NAMING, key=lambda column: column == "site" and areas):
        names = names.mask(names == "", _text(table, column))
    if (names == "").any():
        raise frame.FrameError(f"{place(table, names == '')}: a station needs a name")
    return names.tolist()


def _positions(table: pd.DataFrame, names: list[str]) -> list[Position | None]:
    def filled(*axes: str) -> bool:
        return all(name in table and not is_missing(table[name]).all() for name in axes)

    in_degrees = not filled("y", "x")
    axes = ("latitude", "longitude") if in_degrees else ("y", "x")
    if not filled(*axes):
        if any(map(filled, ("latitude", "longitude", "x", "y"))):
            raise frame.FrameError(
                f"{table[SOURCE][0]}: give latitude and longitude, or x and y in metres"
            )
        return [None] * len(table)

    north, east = (numbers(table, name, ".", small=in_degrees) for name in axes)
    absent = is_missing(table[axes[0]]) & is_missing(table[axes[1]])
    found = [Position(y, x, in_degrees) for y, x in zip(north, east, strict=True)]
    for row, each in enumerate(found):
        if not absent[row] and not each.sound:
            unit = "decimal degrees" if in_degrees else "metres"
            raise frame.FrameError(
                f"{_where(table, row)}: '{names[row]}' needs its {' and '.join(axes)}, in {unit}"
            )
    spread = pd.concat([north - north.median(), east - east.median()], axis=1).fillna(0)
    if in_degrees:
        spread = ((spread + 180) % 360 - 180) * METRES_A_DEGREE
    if (far := spread.abs().max(axis=1) > WIDEST_METRES).any():
        raise frame.FrameError(
            f"{place(table, far)}: '{names[far.argmax()]}' is over {WIDEST_METRES // 1000} km from"
            " the other stations; correct or remove it"
        )
    small = north.abs().max() <= 90 and east.abs().max() <= 180
    if not in_degrees and small and 0 < spread.abs().max().max() < 2:
        raise frame.FrameError(
            f"{table[SOURCE][0]}: as metres, x and y put all stations within a few steps; if they"
            " are degrees, head them longitude and latitude"
        )
    return [None if gone else each for each, gone in zip(found, absent, strict=True)]


def _deployments(table: pd.DataFrame, stations: list[str]) -> Iterator[Deployment]:
    columns = {
        found.groups(): name for name in table if (found := _BREAKDOWN.fullmatch(name_key(name)))
    }
    problems = sorted({number for number, _ in columns})
    edges = [columns.get((number, edge), "") for number in problems for edge in ("from", "to")]
    dated = zip(*moments(table, ["start", "end", *edges]), strict=True)
    cameras, labels = _text(table, "camera"), _text(table, "deployment")
    for row, (station, (start, end, *spells)) in enumerate(zip(stations, dated, strict=True)):
        breakdowns = tuple(filter(any, zip(spells[::2], spells[1::2], strict=True)))
        for first, last in ((start, end), *breakdowns):
            require_order(first, last, _where(table, row))
        camera = "" if cameras[row].casefold() == station.casefold() else cameras[row]
        each = Deployment(station, camera, start, end, breakdowns, labels[row])
        if any(each[1:]):
            yield each


def _secr_layout(file: Path) -> pd.DataFrame | None:
    """A line for each detector: its name, x, y, any usage, and any covariates after a slash."""
    if file.suffix.lower() == ".xlsx":
        return None
    lines = table_bytes(file, {}).decode("utf-8-sig", errors="replace").splitlines()
    rows = []
    for number, line in enumerate(lines, 1):
        text = re.split(r"#|[\s,]/", line)[0].replace('"', "").strip()
        spaced = [cell.rstrip(",") for cell in text.split()]
        if text:
            rows.append((number, spaced if len(spaced) > 2 else text.split(",")))

    def is_detector(cells: list[str]) -> bool:
        return len(cells) > 2 and all(map(_NUMBER.fullmatch, cells[1:3]))

    if not rows:
        return None
    if not is_detector(rows[0][1]):  # R writes a header, with spaces between the names.
        header = lines[rows[0][0] - 1]
        named = [name_key(cell) for cell in rows.pop(0)[1]]
        if re.search(r"[,;\t|]", header) or "x" not in named[:2] or "y" not in named[:3]:
            return None

    table = []
    for number, cells in rows:
        if not is_detector(cells) or not all(map(_NUMBER.fullmatch, cells[3:])):
            raise frame.FrameError(
                f"{file.name}, row {number}: secr's layout has a name of one word, x, y, and any"
                " usage; for other columns, save a CSV with a header"
            )
        name, x, y, *used = cells
        if len(used) == 1 and set(used[0]) <= set("01"):
            used = list(used[0])
        usage = tuple(max(0.0, float(each.replace(",", "."))) for each in used)
        if not all(map(math.isfinite, usage)):
            raise frame.FrameError(f"{file.name}, row {number}: its usage is too large")
        table.append((name, x, y, usage, file.name, number))
    return pd.DataFrame(table, columns=["station", "x", "y", "_usage", SOURCE, ROW])
