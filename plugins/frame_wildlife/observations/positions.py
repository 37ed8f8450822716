"""Each row's position in WGS 84 degrees, less the rows that have none to use."""

import numpy as np
import pandas as pd
from rasterio import CRS, warp
from rasterio._err import CPLE_BaseError

import frame
from frame_wildlife.observations.columns import POSITION
from frame_wildlife.rasters.geotiff import crs_named
from frame_wildlife.rasters.mosaic import WGS84
from frame_wildlife.tables.cells import Decimal, is_missing, name_key, numbers
from frame_wildlife.tables.problems import SOURCE, Problems

AXES = [
    *[("x", "y"), ("easting", "northing"), ("pointx", "pointy"), ("xcoord", "ycoord")],
    *[("coordx", "coordy"), ("coordsx1", "coordsx2"), ("utmx", "utmy"), ("utme", "utmn")],
    ("xwgs84", "ywgs84"),
]
"""Other names for the two columns of a position, which say nothing of its CRS."""


def find_axes(names: list[str]) -> tuple[str, str] | None:
    """The columns of x and y. Of an `X` and an `x`, the first holds R's row names."""
    spelt = {name_key(name): name for name in names}
    return next(((spelt[x], spelt[y]) for x, y in AXES if x in spelt and y in spelt), None)


def with_positions(
    table: pd.DataFrame, crs: str | None, decimal: Decimal | None, problems: Problems
) -> pd.DataFrame:
    source = table[SOURCE].iat[0] if len(table) else "the table"
    axes = None if set(POSITION) & set(table) else find_axes(list(table))
    if axes:
        table = table.rename(columns={axes[0]: "longitude", axes[1]: "latitude"})
    for name in POSITION:
        if name not in table:
            shown = ", ".join(each for each in table if not each.startswith("_"))
            raise frame.FrameError(
                f"{source}: no column '{name}' among {shown}; rename yours, or name it with"
                f" data.columns.{name}=NAME"
            )
    skip = problems.skip
    absent = is_missing(table["latitude"]) | is_missing(table["longitude"])
    table = skip(table, absent, "no position")
    found = {name: numbers(table, name, decimal, small=True) for name in POSITION}
    system = crs_named(crs, "data.crs") if crs else WGS84
    in_degrees = (found["latitude"].abs() <= 360) & (found["longitude"].abs() <= 360)
    if system.is_projected and in_degrees.all() and not axes and len(table):
        frame.note(f"The positions in {source} are degrees, so data.crs={crs} is not applied.")
        system = WGS84
    elif system.is_projected:
        found = {name: numbers(table, name, decimal) for name in POSITION}
    elif len(table) and ((found["latitude"].abs() > 360) & (found["longitude"].abs() > 360)).all():
        x, y = table[["longitude", "latitude"]].iloc[0]
        raise frame.FrameError(
            f"{source}: positions such as {x}, {y} are not degrees; name their CRS with"
            " data.crs=EPSG:N"
        )
    elif axes and not crs and "84" not in axes[0]:
        frame.note(f"{' and '.join(axes)} are read as WGS 84 degrees; data.crs names another CRS.")
    wrong = found["latitude"].isna() | found["longitude"].isna()
    unit = "the units of data.crs" if system.is_projected else "decimal degrees"
    table = skip(table, wrong, f"'{{latitude}}', '{{longitude}}' is no position in {unit}")
    table = table.assign(**{name: values[~wrong] for name, values in found.items()})
    nowhere = (table["latitude"] == 0) & (table["longitude"] == 0)
    table = skip(table, nowhere, "the position 0, 0 stands for an unknown one")
    if system != WGS84 and len(table):
        x, y = _to_degrees(system, *table[["longitude", "latitude"]].to_numpy().T)
        lost = ~np.isfinite(x + y)
        table = skip(table, lost, "x {longitude}, y {latitude} lies outside data.crs")
        table = table.assign(longitude=x[~lost], latitude=y[~lost])
    north, east = table["latitude"].abs(), table["longitude"].abs()
    swapped = (north > 90) & (north <= 180) & (east <= 90)
    table = skip(table, swapped, "latitude {latitude} and longitude {longitude} look swapped")
    impossible = ((north > 90) | (east > 180))[~swapped]
    reason = "latitude {latitude}, longitude {longitude} is impossible; give WGS 84 degrees"
    return skip(table, impossible, f"{reason}, or data.crs=EPSG:N")


def _to_degrees(crs: CRS, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """[2, N]. PROJ refuses all points for one that it cannot place, which is found by halves."""
    try:
        return np.array(warp.transform(crs, WGS84, x, y))
    except CPLE_BaseError:
        if len(x) == 1:
            return np.full((2, 1), np.nan)
        parts = zip(np.array_split(x, 2), np.array_split(y, 2), strict=True)
        return np.hstack([_to_degrees(crs, *part) for part in parts])
