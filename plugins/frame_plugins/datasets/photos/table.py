"""A table with a row for each photo, as wildlife-datasets and AnimalCLEF also write it."""

import math
import re
from pathlib import Path

import pandas as pd

from frame_plugins.datasets.images import Box
from frame_plugins.datasets.layouts import PHOTO_COLUMNS, file_in, layout_of
from frame_plugins.datasets.photos.base import PhotoDataset
from frame_plugins.datasets.problems import BOX
from frame_plugins.datasets.tables.cells import MISSING


class PhotoTable(PhotoDataset):
    """A CSV, TSV or XLSX table with the columns `path` and `identity`."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return layout_of(path) == "photo_table"

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        file = file_in(path, "photo_table")
        required = ["path"] if self.purpose == "predict" else ["path", "identity"]
        table = self.reader.read(file, PHOTO_COLUMNS, required)
        if "bbox" in table:
            table[BOX] = pd.Series([_parse_box(cell) for cell in table["bbox"]], dtype=object)
            wrong = table[BOX].isna() & ~table["bbox"].str.lower().isin([*MISSING, "[]"])
            reason = "the box '{bbox}' of '{path}' is not x, y, width and height in pixels"
            table = self.problems.skip(table, wrong, reason)
        return table, file.parent


def _parse_box(cell: str) -> Box | None:
    inner = cell.strip("[]() ")
    parts = re.split(r"[\s,;]+", inner)
    if len(parts) != 4:  # With decimal commas, something else parts the numbers.
        parts = re.split(r",?[\s;]+", inner)
    try:
        x, y, width, height = (float(part.replace(",", ".")) for part in parts)
    except ValueError:
        return None
    sound = math.isfinite(x + y + width + height) and min(width, height) > 1
    return Box(x, y, width, height) if sound else None
