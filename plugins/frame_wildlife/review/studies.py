"""The studies of a user who names no catalogue: files in one folder, of which one is open."""

import re
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path

import frame
from frame_wildlife.catalog.migrations import is_catalog
from frame_wildlife.catalog.store import Store, open_store
from frame_wildlife.review.desk import open_desk
from frame_wildlife.tables.cells import plain_name
from frame_wildlife.tables.folders import legible

LONGEST_NAME = 80
_NO_FILE_NAME = re.compile(r'.*[\\/:*?"<>|\x00-\x1f].*|\..*|(con|prn|aux|nul|com\d|lpt\d)(\..*)?')
"""On Windows, to which a study may be passed from anywhere."""


class Studies:
    """Opens the chosen study, for `serve`. `path` is a folder of catalogues, or one to open or to
    begin. Without it, they lie in the folder `frame` among the user's documents."""

    def __init__(self, path: str | Path | None = None) -> None:
        given = user_documents_path() / "frame" if path is None else Path(path).absolute()
        is_file = path is not None and not given.is_dir() and (given.exists() or bool(given.suffix))
        self.folder = given.parent if is_file else given
        self.file: Path | None = given if is_file else None
        if self.file:
            with open_store(self.file, create=True):
                pass

    def __call__(self) -> AbstractContextManager[Store]:
        if self.file is None:
            raise frame.FrameError("No study is open. Load this page again, and choose one.")
        return open_desk(self.file)

    def listed(self) -> list[dict[str, Any]]:
        """The latest first."""
        files = {*filter(is_catalog, self.folder.glob("[!.]*")), *filter(None, [self.file])}
        found = [
            {"name": legible(file.stem), "file": str(file), "changed": file.stat().st_mtime}
            for file in files
        ]
        return sorted(found, key=lambda each: each["changed"], reverse=True)

    def choose(self, file: str) -> None:
        with open_desk(file):
            self.file = Path(file).absolute()

    def practise(self) -> None:
        """Begin a study, with simulated cards in a folder of its name."""
        from frame_wildlife.simulation.cards import write_cards  # The app starts without OpenCV.

        names = (f"Practice {number:02}" for number in count(1))
        name = next(each for each in names if not any(self.folder.glob(f"{each}*")))
        write_cards(self.folder / name)
        self.begin(name)

    def begin(self, typed: str) -> None:
        name = plain_name(typed)
        if not 0 < len(name) <= LONGEST_NAME or _NO_FILE_NAME.fullmatch(name.lower()):
            raise frame.FrameError(
                f'A study needs a name of up to {LONGEST_NAME} letters, without \\ / : * ? " < > |.'
            )
        if (file := self.folder / f"{name}.db").exists():
            raise frame.FrameError(f"There is a study called {name} already.")
        with open_store(file, create=True):
            self.file = file
