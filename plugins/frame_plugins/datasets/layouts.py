"""Telling which built-in layout a path has. One function decides, so that no two claim it."""

from pathlib import Path

import frame
from frame_plugins.datasets.folders import walk
from frame_plugins.datasets.images import PHOTO_SUFFIXES
from frame_plugins.datasets.tables import TABLE_SUFFIXES, Schema, peek

PHOTO_COLUMNS: Schema = {
    "path": ("file_path", "image_path", "file", "file_name", "image", "photo"),
    "identity": ("individual", "individual_id"),
    **dict.fromkeys(["split", "bbox", "date", "species", "orientation", "camera", "encounter"], ()),
}
OBSERVATION_COLUMNS: Schema = {
    "latitude": ("lat", "decimalLatitude"),
    "longitude": ("lon", "lng", "long", "decimalLongitude"),
    "species": ("scientific_name", "species_id"),
    "observation_id": (),
    "split": ("subset",),
    "date": (),
}
_USUAL_NAMES = ("metadata", "observations")


def layout_of(path: Path) -> str | None:
    """The name of the built-in dataset that reads `path`."""
    tables = _tables(path)
    if layouts := [layout for table in tables if (layout := _table_layout(table))]:
        return layouts[0]
    if path.is_file():
        return "photo_folders" if path.suffix.lower() in PHOTO_SUFFIXES else None
    return "photo_folders" if next(walk(path, PHOTO_SUFFIXES), None) else None


def table_in(path: Path, layout: str) -> Path:
    """The table that `path` is, or the one with this layout that it holds."""
    if path.is_file():
        return path
    tables = _tables(path)
    fitting = [table for table in tables if _table_layout(table) == layout] or tables
    usual = [table for table in fitting if table.stem.lower() in _USUAL_NAMES]
    if not fitting:
        raise frame.FrameError(f"{path} holds no CSV, TSV or XLSX table")
    if len(usual or fitting) > 1:
        names = ", ".join(table.name for table in usual or fitting)
        raise frame.FrameError(f"{path} holds several tables ({names}); give the path of one")
    if len(fitting) > 1:
        frame.note(f"Of the {len(fitting)} tables in {path.name}, {usual[0].name} is read.")
    return (usual or fitting)[0]


def _tables(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix.lower() in TABLE_SUFFIXES else []
    tables = walk(path, TABLE_SUFFIXES, depth=0)
    return sorted(tables, key=lambda table: table.stem.lower() not in _USUAL_NAMES)


def _table_layout(file: Path) -> str | None:
    head = peek(file, {**PHOTO_COLUMNS, **OBSERVATION_COLUMNS})
    names = set(head.names)
    if {"path", "identity"} <= names:
        return "photo_table"
    if {"latitude", "longitude"} <= names and ("species" in names or "path" not in names):
        return "observation_table"
    # A table that lists photos under other column names must not be passed over for the folders.
    lists_photos = any(
        cell.strip().lower().endswith(PHOTO_SUFFIXES) for r in head.rows for cell in r
    )
    prose = file.suffix.lower() == ".txt" and "path" not in names
    return "photo_table" if lists_photos and not prose else None
