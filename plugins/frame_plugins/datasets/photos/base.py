"""What every layout of photos shares: from one table of samples to splits, labels and tensors."""

from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

import frame
from frame_plugins.datasets.images import BadPhoto, Box, read_photo, read_square, verify_photo
from frame_plugins.datasets.photos.audit import audit_photos
from frame_plugins.datasets.photos.cache import PhotoCache
from frame_plugins.datasets.photos.megadetector import with_detections
from frame_plugins.datasets.photos.numbering import fit_names, number_rows
from frame_plugins.datasets.photos.paths import NoSuchPhoto, PhotoFinder
from frame_plugins.datasets.photos.splits import SplitBy, evaluation_splits, training_splits
from frame_plugins.datasets.problems import BOX, FILE, ROW, SOURCE, Problems, problem_at, visible
from frame_plugins.datasets.splits import Share
from frame_plugins.datasets.tables.cells import (
    DateOrder,
    categories,
    dates,
    flag_near_names,
    is_missing,
    label_names,
)
from frame_plugins.datasets.tables.reader import TableReader

UNLABELLED = ("", "unknown", "____")


class PhotoDataset(frame.Dataset):
    """Photos of individuals. A layout defines `recognises` and `list_photos`."""

    task = "reid"
    thread_safe = True
    id_column = "path"
    label_column = "identity"
    problems: Problems

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        *,
        path: Path,
        size: PositiveInt = 224,
        root: Path | None = None,
        columns: dict[str, str] | None = None,
        date_order: DateOrder | None = None,
        boxes: Path | None = None,
        min_confidence: Share = 0.2,
        split_by: SplitBy | None = None,
        test: Share = 0.3,
        val: Share = 0.0,
        cache_mb: NonNegativeFloat = 1024,
    ) -> None:
        self.purpose = purpose
        self.size = size
        self.problems = Problems()
        self.reader = TableReader(columns or {}, strict=not fitted)

        if not path.exists():
            raise frame.FrameError(f"no such file or folder: {path}")
        table, folder = self.list_photos(path)
        if table.empty and not self.problems:
            raise frame.FrameError(f"{path} lists no photos")
        table = self._tidied(table.reset_index(drop=True), date_order)
        table = self._with_files(table, PhotoFinder(root or folder))
        if detections := boxes or self.find_boxes(path):
            every_animal = purpose == "predict"
            table = with_detections(table, detections, min_confidence, every_animal, self.problems)
        if purpose != "predict":
            table = self._sound(table)

        if purpose == "predict" or table.empty:
            splits = pd.Series("", table.index, dtype=str)
        elif (table["identity"] == "").all():
            raise frame.FrameError(
                f"no photo in {path} has an identity; give a table with a column `identity` (or"
                " name yours with data.columns.identity=NAME), or a folder for each individual"
            )
        elif purpose == "train":
            splits = training_splits(table, split_by, val, test, seed, self.problems)
        else:
            trained = [*fitted["labels"], *fitted.get("names_in_sources", ())] if fitted else []
            splits = evaluation_splits(table, split_by, seen, trained, self.problems)

        if "bbox" not in table and table[BOX].notna().any():
            table["bbox"] = [box.as_text() if box else "" for box in table[BOX]]
        self.table = visible(table.assign(split=splits), ["path", "identity", "split"])
        self._origins = table[[SOURCE, ROW]].reset_index(drop=True)
        self._files: list[Path] = table[FILE].tolist()
        self._boxes: list[Box | None] = table[BOX].tolist()
        room = int(cache_mb * 2**20 / (3 * size * size)) if purpose == "train" else 0
        self._cache = PhotoCache(min(room, len(table)), size)
        self.facts = fitted or fit_names(self.table, "species")
        self._numbers = number_rows(self.table, "species", self.facts)

    def list_photos(self, path: Path) -> tuple[pd.DataFrame, Path]:
        """A row of text for each photo or box, and the folder that the paths start from.

        The columns are `path`, `SOURCE` and `ROW`, and any of `identity`, `split`, `date`,
        `encounter`, `camera`, `species`, `BOX` (a Box or None) and the user's own.
        """
        raise NotImplementedError

    def find_boxes(self, path: Path) -> Path | None:
        """MegaDetector's output, where the layout includes it."""
        return None

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        rgb = self._cache.get(row)
        if rgb is None:
            try:
                image = read_square(self._files[row], self._boxes[row], self.size)
            except BadPhoto as error:
                raise self._unreadable(row, error) from error
            rgb = np.asarray(image).transpose(2, 0, 1).copy()
            self._cache.keep(row, rgb)
        numbers = {key: torch.tensor(values[row]) for key, values in self._numbers.items()}
        return {"rgb": torch.from_numpy(rgb), **numbers}

    def file(self, row: int) -> Path:
        return self._files[row]

    def box(self, row: int) -> Box | None:
        return self._boxes[row]

    def photo(self, row: int, longest: int) -> Image.Image:
        """Upright, cropped to its box and RGB, with no side above `longest`."""
        try:
            return read_photo(self._files[row], self._boxes[row], longest)
        except BadPhoto as error:
            raise self._unreadable(row, error) from error

    def audit(self) -> list[frame.Problem]:
        return audit_photos(pd.concat([self.table, self._origins], axis=1), self.photo)

    def fingerprint(self) -> str:
        sizes = [file.stat().st_size if file.exists() else -1 for file in self._files]
        return sha256(repr((super().fingerprint(), sizes, self._boxes)).encode()).hexdigest()

    def _tidied(self, table: pd.DataFrame, date_order: DateOrder | None) -> pd.DataFrame:
        names = label_names(table.get("identity", pd.Series("", table.index)))
        table["identity"] = names.mask(names.str.lower().isin(UNLABELLED), "")
        if BOX not in table:
            table[BOX] = None
        if "date" in table:
            table["date"] = dates(table, date_order, self.problems)
        for name in ("encounter", "camera", "species"):
            if name in table:
                table[name] = table[name].mask(is_missing(table[name]), "")
        for name in table:
            if name.lower() in ("species", "orientation", "viewpoint", "side", "sex"):
                table[name] = categories(label_names(table[name]))
        return self.problems.skip(table, table["path"] == "", "no photo is named")

    def _with_files(self, table: pd.DataFrame, finder: PhotoFinder) -> pd.DataFrame:
        files, faults = [], []
        for path in table["path"]:
            try:
                files.append(finder.find(path))
                faults.append("")
            except NoSuchPhoto as error:
                faults.append(f"photo '{path}' {error}")
        table = self.problems.skip_faults(table, faults)
        return table.assign(**{FILE: pd.Series(files, table.index, dtype=object)})

    def _sound(self, table: pd.DataFrame) -> pd.DataFrame:
        """Leave out damaged and repeated photos before the split, which they would skew."""
        faults = []
        for path, file, box in zip(table["path"], table[FILE], table[BOX], strict=True):
            try:
                verify_photo(file, box)
                faults.append("")
            except BadPhoto as error:
                faults.append(f"photo '{path}' {error.reason}")
        table = self.problems.skip_faults(table, faults)
        table = table.assign(
            _sample=pd.Series(zip(table[FILE], table[BOX], strict=True), table.index)
        )
        named = table[table["identity"] != ""]
        disputed = named.groupby("_sample", sort=False)["identity"].transform("nunique") > 1
        table = self.problems.skip(
            table,
            disputed.reindex(table.index, fill_value=False),
            "photo '{path}' is listed as '{identity}' and under another name; give each a box",
        )
        again = table.duplicated(["_sample", "identity"])
        table = self.problems.skip(table, again, "photo '{path}' is listed twice")
        reason = "photo '{path}' has no identity, so it is neither trained on nor scored"
        self.problems.flag(table, table["identity"] == "", reason)
        flag_near_names(table, "identity", self.problems)
        return table

    def _unreadable(self, row: int, error: BadPhoto) -> frame.Unreadable:
        reason = f"photo '{self.table['path'].iat[row]}' {error.reason}"
        return frame.Unreadable(problem_at(self._origins, row, reason))
