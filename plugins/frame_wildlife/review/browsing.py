"""The user's folders, for the page to choose from, since a browser tells no page a path."""

import os
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from platformdirs import user_desktop_path, user_documents_path

import frame
from frame_wildlife.catalog.migrations import is_catalog
from frame_wildlife.photos.cards import folders_of, natural_order, station_around, stations_in
from frame_wildlife.photos.images import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from frame_wildlife.tables.folders import is_hidden, legible, walk

MOST_COUNTED = 200_000


def listing(typed: str, start: Path) -> dict[str, Any]:
    """The folders and catalogues in one folder, and the places to start from."""
    folder = _folder(typed) if typed else start if start.is_dir() else Path.home()
    folders, catalogs = [], []
    for each in sorted(folder.iterdir(), key=lambda each: natural_order(each.name.casefold())):
        with suppress(OSError):  # Some are the system's own, and may not be looked at.
            if each.is_dir() and not is_hidden(each.name):
                folders.append(each)
            elif each.suffix.lower() in (".db", ".sqlite") and is_catalog(each):
                catalogs.append(each)
    return {
        "path": str(folder),
        "parent": None if folder.parent == folder else str(folder.parent),
        "places": [*map(_entry, _places(start))],
        "folders": [*map(_entry, folders)],
        "catalogs": [*map(_entry, catalogs)],
    }


def preview(typed: str, level: int) -> dict[str, Any]:
    """What a folder of cards holds, and its stations: as frame reads them, or at that `level`."""
    folder = _folder(typed)
    files = islice(walk(folder, PHOTO_SUFFIXES + VIDEO_SUFFIXES), MOST_COUNTED + 1)
    paths = [legible(file.relative_to(folder).as_posix()) for file in files]
    if len(paths) > MOST_COUNTED:
        raise frame.FrameError(f"{folder} has over {MOST_COUNTED:,} photos; choose a folder in it")
    if level > 0:
        stations = ["".join(folders_of(path)[level - 1 : level]) for path in paths]
    else:
        stations = stations_in(paths)
    videos = sum(path.lower().endswith(VIDEO_SUFFIXES) for path in paths)
    counts = Counter(stations)
    return {
        "path": str(folder),
        "photos": len(paths) - videos,
        "videos": videos,
        "stations": [(name, counts[name]) for name in sorted(counts, key=natural_order)],
        "levels": max(map(folders_of, paths), key=len, default=[]),
        "around": legible(station_around(folder.parts)),
    }


def _folder(typed: str) -> Path:
    """Windows' "Copy as path" puts quotes around it."""
    with suppress(ValueError, RuntimeError):
        if (folder := Path(typed.strip().strip('"')).expanduser().absolute()).is_dir():
            return folder
    raise frame.FrameError(f"There is no folder {typed}.")


def _places(start: Path) -> list[Path]:
    drives = [Path(f"{letter}:/") for letter in ascii_uppercase] if os.name == "nt" else []
    mounts = [
        each
        for folder in ("/Volumes", f"/media/{Path.home().name}", f"/run/media/{Path.home().name}")
        for each in Path(folder).glob("*")
    ]
    own = [start, Path.home(), user_desktop_path(), user_documents_path()]
    # A card reader with no card makes Path's own test raise.
    return [each for each in dict.fromkeys([*own, *drives, *mounts]) if os.path.isdir(each)]  # noqa: PTH112


def _entry(path: Path) -> dict[str, str]:
    return {"name": legible(path.name or path.drive), "path": str(path)}
