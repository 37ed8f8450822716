"""The names of a raster's classes, as GDAL, QGIS and R keep them in a file beside it."""

import configparser
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

_TEXT_FIELD, _VALUE_USAGE = "2", "5"  # GDAL's numbers for them, in an attribute table.


def class_names(file: Path, band: int) -> dict[int, str]:
    """Each class's name by its value, or nothing if the band is not said to hold classes."""
    with suppress(OSError, ValueError, IndexError, ElementTree.ParseError, configparser.Error):
        return _of_r(file) if file.suffix.lower() == ".grd" else _of_gdal(file, band)
    return {}


def _of_gdal(file: Path, band: int) -> dict[int, str]:
    own = ElementTree.parse(f"{file}.aux.xml").find(f"PAMRasterBand[@band='{band}']")
    if own is None:
        return {}
    if listed := own.findall("CategoryNames/Category"):
        return {value: each.text for value, each in enumerate(listed) if each.text}
    fields = own.findall("GDALRasterAttributeTable/FieldDefn")
    texts = [at for at, field in enumerate(fields) if field.findtext("Type") == _TEXT_FIELD]
    values = [
        at
        for at, field in enumerate(fields)
        if field.findtext("Usage") == _VALUE_USAGE
        or field.findtext("Name", "").lower() in ("value", "id")
    ]
    rows = own.findall("GDALRasterAttributeTable/Row") if texts else []
    return {
        int(row[values[0]].text or "") if values else place: row[texts[0]].text or ""
        for place, row in enumerate(rows)
    }


def _of_r(file: Path) -> dict[int, str]:
    """The package raster lists an attribute table column by column, with the values first."""
    header = configparser.ConfigParser(interpolation=None)
    header.read_string(file.read_text("utf-8"))
    if header.get("data", "categorical").upper() != "TRUE":
        return {}
    cells = header.get("data", "ratvalues").split(":")
    count = len(cells) // len(header.get("data", "ratnames").split(":"))
    return dict(zip(map(int, cells[:count]), cells[count : 2 * count] or cells, strict=True))
