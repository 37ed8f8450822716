"""The variables of a netCDF file, each as a raster. GDAL does the reading."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from rasterio import CRS
from rasterio.errors import RasterioError

from frame_wildlife.rasters.formats import open_header
from frame_wildlife.rasters.geotiff import BadRaster, GeoTiff
from frame_wildlife.rasters.names import FIRST_FUTURE_YEAR, Meaning, is_bioclimatic, meaning
from frame_wildlife.rasters.products import KELVIN

_NO_NAME = re.compile(r"band_?\d*|layer|variable|data|z|__xarray_dataarray_variable__", re.I)
_OF_TIME = re.compile(r"t|.*(time|year|period|decade).*", re.I)
_OF_SCENARIO = re.compile(r".*(scenario|experiment|model|member|gcm|ssp|rcp).*", re.I)
_DAYS = {"seconds": 1 / 86400, "minutes": 1 / 1440, "hours": 1 / 24, "days": 1}
_YEARS = {"months": 1 / 12, "years": 1}
_CALENDARS = {"360_day": 360, "365_day": 365, "noleap": 365}


class NetCdf(GeoTiff):
    """One variable, with a band for each step along its other dimensions."""

    def _read_header(self, source: Any) -> None:
        super()._read_header(source)
        self._tags: dict[str, str] = source.tags()
        self._steps = [source.tags(band) for band in source.indexes]
        self.variable: str = self._steps[0].get("NETCDF_VARNAME", self.part)
        units = {value for key, value in self._tags.items() if key.endswith("#units")}
        axes = {key.partition("#")[0].lower() for key in self._tags}
        if not self.crs and ("degrees_east" in units or axes & {"lon", "longitude"}):
            self.crs = CRS.from_epsg(4326)  # By the format's conventions.
        # A range of temperatures in kelvin is the same in °C, and is never this large.
        if self._steps[0].get("units", "").lower() in ("k", "kelvin"):
            usual = self.typical(1) * self.scales[0] + self.offsets[0]
            if usual > 150:
                self.offsets = self.offsets - KELVIN

    def meanings(self, alone: bool) -> list[Meaning]:
        """Of each band. A file with one variable `alone` may name it better than the variable."""
        of_file = meaning(self.name)
        by_file = _NO_NAME.fullmatch(self.variable) or is_bioclimatic(self.name)
        named = of_file if alone and by_file else meaning(self.variable)
        named = named._replace(scenario=named.scenario or of_file.scenario)
        years = [self._year(step) for step in self._steps]
        monthly = len(years) == 12 and None not in years and np.ptp(np.array(years, float)) < 1
        found = []
        for number, step in enumerate(self._steps, 1):
            year = years[0 if monthly else number - 1]
            told = [f"{key} {step[f'NETCDF_DIM_{key}']}" for key in _axes(step, _OF_SCENARIO)]
            told = told if len(years) > 1 else []
            if year and year >= FIRST_FUTURE_YEAR and (len(years) > 1 or not named.scenario):
                told.append(str(int(year)))
            # Scenarios of one file often begin with today, which is then no scenario.
            past = year and year < FIRST_FUTURE_YEAR and len(years) > 1 and not monthly
            scenario = "" if past else " ".join(filter(None, [named.scenario, *told]))
            counted = monthly or (len(years) > 1 and not told and not _axes(step, _OF_TIME))
            variable = f"{named.variable}_{number}" if counted else named.variable
            found.append(Meaning(variable, scenario, named.product))
        if len(set(found)) < len(found):
            raise BadRaster(
                self.file,
                f"holds {len(found):,} times of {self.variable}, and a layer is of one period;"
                " average them first, as with: cdo timmean",
            )
        return found

    def _year(self, step: dict[str, str]) -> float | None:
        for axis in _axes(step, _OF_TIME):
            value, units = float(step[f"NETCDF_DIM_{axis}"]), self._tags.get(f"{axis}#units", "")
            if not (since := re.match(r"(\w+) since (\d+)(?:-(\d+))?", units)):
                return value if value > 1000 or len(self._steps) != 12 else value / 12
            days = _CALENDARS.get(self._tags.get(f"{axis}#calendar", ""), 365.2425)
            per_unit = _YEARS.get(since[1]) or _DAYS.get(since[1], 1) / days
            # A week is added, lest the first of January fall into the year before.
            return int(since[2]) + (int(since[3] or 1) - 1) / 12 + value * per_unit + 0.02
        return None


def netcdf_variables(file: Path) -> list[NetCdf]:
    """Those that lie on a map, as the bounds of the axes do not."""
    try:
        with open_header(file) as source:
            listed = [name.rpartition(":")[2] for name in source.subdatasets]
    except RasterioError as error:
        raise BadRaster(file, "is no readable netCDF file") from error
    found = [NetCdf(file, name) for name in listed or [""] if not re.search("bnds|bounds", name)]
    if not (placed := [each for each in found if not each.transform.is_identity]):
        raise BadRaster(file, "has no variable on an evenly spaced grid; regrid it, as with cdo")
    return placed


def _axes(step: dict[str, str], kind: re.Pattern[str]) -> list[str]:
    names = (key.removeprefix("NETCDF_DIM_") for key in step if key.startswith("NETCDF_DIM_"))
    return [name for name in names if kind.fullmatch(name)]
