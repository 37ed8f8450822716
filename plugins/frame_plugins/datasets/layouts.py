"""Telling which built-in layout a path has. One function decides, so that no two claim it."""

import re
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import frame
from frame_plugins.datasets.folders import is_hidden, walk
from frame_plugins.datasets.images import PHOTO_SUFFIXES
from frame_plugins.datasets.tables.reader import HEAD_BYTES, TABLE_SUFFIXES, Schema, peek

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

MARKERS = {
    "geolifeclef": ("observations/observations_[fu][rs]_t*.csv", "Presence*_occurrences/*.csv"),
    "wildme_coco": ("annotations/instances_*.json", "*.coco/annotations/instances_*.json"),
    "atrw": ("atrw_anno_reid_train/reid_list_train.csv",),
    "sealid": ("full images/annotation.csv", "SealID/full images/annotation.csv"),
    "ipanda50": ("iPanda50-images",),
    "pigeons": ("BB_Pigeons_*.csv", "*/BB_Pigeons_*.csv"),
    "wildlife71": ("partitions.pkl",),
}
"""The files that give a published layout away, from its root folder."""

_TELLING_COLUMNS: Schema = {
    **PHOTO_COLUMNS,
    **OBSERVATION_COLUMNS,
    **dict.fromkeys(["Encounter.mediaAsset0", "gbifID", "speciesKey", "glcID"], ()),
}
_USUAL_NAMES = ("metadata", "observations")
# Positions or species, but not both: beside photos, this is only a list of sites or animals.
_PERHAPS_OBSERVATIONS = "perhaps observation_table"


def layout_of(path: Path) -> str | None:
    """The name of the built-in dataset that reads `path`."""
    for layout in MARKERS:
        if markers(path, layout):
            return layout
    folder = path if path.is_dir() else path.parent
    whole = path.is_dir() or path.name in ("datapackage.json", "media.csv", "observations.csv")
    if whole and (folder / "datapackage.json").exists() and (folder / "media.csv").exists():
        return "camtrap_dp"
    if (path.is_dir() or path.name in ("train.txt", "val.txt")) and _lists_elephants(folder):
        return "elpephants"
    hinted = False
    for file in _candidates(path):
        found = _file_layout(file)
        if found and found != _PERHAPS_OBSERVATIONS:
            return found
        hinted |= found == _PERHAPS_OBSERVATIONS
    suffixes = set(PHOTO_SUFFIXES) - ({".tif", ".tiff"} if hinted else set())
    if path.suffix.lower() in suffixes if path.is_file() else next(walk(path, suffixes), None):
        return "photo_folders"
    return "observation_table" if hinted else None


def markers(path: Path, layout: str) -> list[Path]:
    """The layout's telling files under the folder `path`, or `path` if it is one of them."""
    patterns = MARKERS[layout]
    if any(path.match(pattern) for pattern in patterns):
        return [path]
    found = {file for pattern in patterns for file in path.glob(pattern)}
    # The folder that holds the telling file is a natural one to give too.
    found |= {file for file in path.glob(Path(patterns[0]).name) if file.match(patterns[0])}
    return sorted(file for file in found if not is_hidden(file.name))


def file_in(path: Path, layout: str) -> Path:
    """The file that `path` is, or the one with this layout that it holds."""
    if path.is_file():
        return path
    files = _candidates(path)
    found = {file: _file_layout(file) for file in files}
    fitting = [file for file in files if found[file] == layout]
    fitting = fitting or [file for file in files if found[file] == f"perhaps {layout}"]
    fitting = fitting or [
        file for file in files if file.suffix.lower() in (".csv", ".tsv", ".xlsx")
    ]
    usual = [file for file in fitting if file.stem.lower() in _USUAL_NAMES]
    if not fitting:
        raise frame.FrameError(f"{path} holds no file that the dataset '{layout}' reads")
    if len(usual or fitting) > 1:
        names = ", ".join(file.name for file in usual or fitting)
        raise frame.FrameError(f"{path} holds several tables ({names}); give the path of one")
    if len(fitting) > 1:
        frame.note(f"Of the {len(fitting)} tables in {path.name}, {usual[0].name} is read.")
    return (usual or fitting)[0]


def gbif_member(archive: ZipFile) -> str | None:
    names = [name for name in archive.namelist() if not is_hidden(Path(name).name)]
    for name in names:
        if name.endswith((".csv", "occurrence.txt")):
            with archive.open(name) as member:
                if b"gbifID" in member.readline(HEAD_BYTES):
                    return name
    return None


def _candidates(path: Path) -> list[Path]:
    """The files that may say what a folder holds, the likeliest first."""
    if path.is_file():
        return [path]
    files = walk(path, (*TABLE_SUFFIXES, ".zip", ".json"), depth=0)
    return sorted(files, key=lambda f: (f.suffix == ".json", f.stem.lower() not in _USUAL_NAMES))


def _file_layout(file: Path) -> str | None:
    suffix = file.suffix.lower()
    if suffix == ".zip":
        try:
            with ZipFile(file) as archive:
                return "gbif" if gbif_member(archive) else None
        except (BadZipFile, RuntimeError):
            return None
    if suffix == ".json":
        return "megadetector" if re.search(rb'"detections"\s*:', _top(file)) else None
    return _table_layout(file) if suffix in TABLE_SUFFIXES else None


def _table_layout(file: Path) -> str | None:
    head = peek(file, _TELLING_COLUMNS)
    names = set(head.names)
    if "Encounter.mediaAsset0" in names:
        return "wildbook"
    if {"path", "identity"} <= names:
        return "photo_table"
    if "glcID" in names:
        return "geolifeclef"
    if {"gbifID", "speciesKey"} <= names:
        return "gbif"
    if {"latitude", "longitude", "species"} <= names:
        return "observation_table"
    # A table with other column names must not be passed over for the folders beside it.
    if file.suffix.lower() == ".txt" and "path" not in names:
        return None
    if any(cell.strip().lower().endswith(PHOTO_SUFFIXES) for row in head.rows for cell in row):
        return "photo_table"
    return _PERHAPS_OBSERVATIONS if names & {"species", "latitude", "longitude"} else None


def _lists_elephants(folder: Path) -> bool:
    lists = [folder / "train.txt", folder / "val.txt"]
    return all(file.is_file() for file in lists) and bool(
        re.match(rb"(?i)[^\t\n]*\t[^\t\n]*_[^\t\n]*\.jpe?g", _top(lists[0]))
    )


def _top(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(HEAD_BYTES)
