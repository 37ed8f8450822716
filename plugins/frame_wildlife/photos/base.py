"""What every layout of photos shares: from one table of samples to splits, labels and tensors."""

import shutil
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor

import frame
from frame_wildlife.photos.audit import audit_photos
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.cache import PhotoCache
from frame_wildlife.photos.columns import BOX, CROP, FILE, MASK, OTHER, ROLE
from frame_wildlife.photos.detections import absent_photos, read_detections, with_detections
from frame_wildlife.photos.exif import Capture, overruled, read_exif
from frame_wildlife.photos.images import BadPhoto, read_photo, read_square
from frame_wildlife.photos.locating import with_locations
from frame_wildlife.photos.masks import Mask
from frame_wildlife.photos.memory import rows_of
from frame_wildlife.photos.options import PhotoOptions
from frame_wildlife.photos.photos import PassedOver, Photos
from frame_wildlife.photos.rows import of_species, sound, tidied, with_files
from frame_wildlife.photos.splits import evaluation_splits, search_roles, training_splits
from frame_wildlife.photos.unnamed import with_unnamed
from frame_wildlife.photos.videos import with_filmed
from frame_wildlife.tables.folders import legible
from frame_wildlife.tables.problems import SOURCE, Problems, problem_at, visible
from frame_wildlife.tables.reader import TableReader

BACKGROUND = 118  # Near the mean that backbones subtract.


class PhotoDataset(Photos):
    """A layout of photos. A subclass defines `recognises` and `list_photos`, and inherits the
    options, the splits, the audits and the cache.

    `list_photos` may use `options`, `purpose` and `fitted`, read files with `reader`, and report
    rows through `problems`.
    """

    thread_safe = True
    problems: Problems

    def __init__(
        self,
        purpose: frame.Purpose,
        seed: int,
        fitted: dict[str, Any] | None,
        seen: pd.DataFrame | None,
        *,
        options: frame.Inline[PhotoOptions],
    ) -> None:
        # A spawned worker is sent this object, and could not be sent a component's factory.
        self.options, self._masked = PhotoOptions.of(options, locator=None), bool(options.locator)
        self.purpose, self.fitted, self.size = purpose, fitted, options.size
        self.problems = Problems()
        self._passed_over: list[tuple[dict[Any, Any], bool]] = []
        self.reader = TableReader(options.columns or {}, strict=not fitted)

        rows = self._usable_rows(options.path)
        with_splits = partial(self._with_splits, seed=seed, seen=seen)
        if options.unlabelled and purpose == "train":
            rows = with_unnamed(rows, with_splits, options, self.problems)
            self._listed_files += rows[FILE].tolist()
        else:
            rows = with_splits(rows)
        rows[CROP] = rows[BOX]
        if options.locator:  # After the split, which is then that of a run with no locator.
            rows = with_locations(rows, options.locator(), purpose == "predict", self.problems)
        self._rows = rows = rows.reset_index(drop=True)
        self.table = _shown(rows, [box.as_text() if box else "" for box in rows[CROP]])
        self._sources: list[tuple[Path, Box | None, Mask | None]] = list(
            zip(rows[FILE], rows[CROP], rows[MASK], strict=True)
        )
        self.number(fitted, "species", options.context)

        room = int(options.cache_mb * 2**20 / (3 * self.size**2)) if purpose == "train" else 0
        used = [
            *rows.index[rows["split"] == "train"],
            *rows.index[~rows["split"].isin(["train", ""])],
        ]
        self._cache = PhotoCache(used[:room], self.size)

    def list_photos(self, path: Path) -> pd.DataFrame:
        """A row for each photo, or for each animal in it.

        `path` is absolute, or starts from `photo_root`. Optional: `identity`, `bbox` (x, y, width
        and height in pixels, or a `Box`), `mask` (an image file), `split`, `date`, `encounter`,
        `camera`, `species`, and any others, which are carried to the outputs.
        """
        raise NotImplementedError

    def photo_root(self, path: Path) -> Path:
        """The folder from which the listed paths start, unless `data.root` names another."""
        return path if path.is_dir() else path.parent

    def find_boxes(self, path: Path) -> Path | None:
        """A detector's output, where the layout includes it."""
        return None

    def scratch_folder(self) -> Path:
        """A new folder that lasts as long as this object, for photos that are not yet files."""
        folder = Path(mkdtemp(prefix="frame-photos-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    @classmethod
    def of_samples(
        cls, samples: Any, options: frame.Options, fitted: dict[str, Any] | None
    ) -> "PhotoDataset":
        """PIL images, arrays or paths, or a DataFrame whose column `path` holds such."""
        return _InMemory(samples, PhotoOptions.of(options, path=Path.cwd()), fitted)

    def pixels(self, row: int) -> Tensor:
        rgb = self._cache.get(row)
        if rgb is None:
            with self._reading(row) as (file, crop, _):
                rgb = np.asarray(read_square(file, crop, self.size)).transpose(2, 0, 1).copy()
            if self._masked and (mask := self.mask(row, (self.size,) * 2)) is not None:
                rgb[:, ~mask] = BACKGROUND
            self._cache.keep(row, rgb)
        return torch.from_numpy(rgb)

    def file(self, row: int) -> Path:
        return self._sources[row][0]

    def box(self, row: int) -> Box | None:
        return self._rows[BOX].iat[row]

    def photo(self, row: int, longest: int) -> Image.Image:
        with self._reading(row) as (file, crop, _):
            return read_photo(file, crop, longest)

    def mask(self, row: int, size: tuple[int, int] = (256, 256)) -> np.ndarray | None:
        with self._reading(row) as (file, crop, mask):
            return mask.read(file, crop, size) if mask else None

    def capture(self, row: int) -> Capture:
        return overruled(read_exif(self.file(row)), self._rows.iloc[row].to_dict())

    def passed_over(self) -> list[PassedOver]:
        return [
            PassedOver(
                row["path"],
                row[FILE],
                overruled(read_exif(row[FILE]), row),
                {name: row[name] for name in ("station", "camera") if row.get(name)},
                other,
            )
            for row, other in self._passed_over
        ]

    def audit(self) -> list[frame.Problem]:
        return audit_photos(self._rows, self.photo)

    def input_files(self) -> Iterable[Path]:
        given = [self.options.path] if self.options.path.is_file() else []
        return list(dict.fromkeys([*given, *self.reader.files, *self._listed_files]))

    def fingerprint(self) -> str:
        """Stored runs hold it, so its form is fixed: boxes to six digits, and no roles."""
        rows, boxes = self._rows.drop(columns=ROLE, errors="ignore"), self._rows[BOX].tolist()
        brief = [" ".join(f"{side:g}" for side in box[:4]) if box else "" for box in boxes]
        table = _shown(rows, None if "bbox" in rows else brief)
        cells = sha256(pd.util.hash_pandas_object(table, index=False).to_numpy()).hexdigest()
        sizes = [file.stat().st_size if file.exists() else -1 for file in rows[FILE]]
        return sha256(repr((cells, sizes, boxes)).encode()).hexdigest()

    def _usable_rows(self, path: Path) -> pd.DataFrame:
        options, problems = self.options, self.problems
        if not path.exists():
            raise frame.FrameError(f"no such file or folder: {path}")
        rows = self.list_photos(path)
        if rows.empty and not problems:
            raise frame.FrameError(f"{path} lists no photos")
        root = options.root or self.photo_root(path)
        rows = with_files(tidied(rows, root, options.date_order, problems), root, problems)
        # A photo that is left out is still the user's, and no output may replace it.
        self._listed_files = [*rows[FILE], *(m.file for m in rows[MASK] if m and m.file.is_file())]
        if self.purpose == "predict":
            rows = with_filmed(rows, problems)
        file = options.boxes or self.find_boxes(path)
        found = file and read_detections(
            file, options.categories, options.min_confidence, options.species
        )
        if options.species and not (found and found.classified and "species" not in rows):
            kept = of_species(rows, options.species, self.purpose != "train", problems)
            self._pass_over(rows.drop(kept.index), True)
            rows = kept
        if file and found:
            self.reader.files.append(file)
            if not options.boxes:  # The user's file may also cover other photos than these.
                problems += absent_photos(found, self._listed_files, root)
            rows, blank = with_detections(rows, found, self.purpose == "predict", problems)
            self._pass_over(blank, blank[OTHER])
        return rows if self.purpose == "predict" else sound(rows, problems)

    def _pass_over(self, rows: pd.DataFrame, other: "bool | pd.Series") -> None:
        if self.purpose == "predict":
            others = pd.Series(other, rows.index, bool)
            self._passed_over += zip(rows.to_dict("records"), others, strict=True)

    def _with_splits(
        self, rows: pd.DataFrame, seed: int, seen: pd.DataFrame | None
    ) -> pd.DataFrame:
        if self.purpose == "predict" or rows.empty:
            return rows.assign(split="")
        if (rows["identity"] == "").all():
            raise frame.FrameError(
                f"no photo in {self.options.path} has an identity; give a table with a column"
                " `identity` (or name yours with data.columns.identity=NAME), or a folder for each"
                " individual"
            )
        if self.purpose == "train":
            splits = training_splits(rows, self.options, seed, self.problems)
        else:
            facts = self.fitted or {}
            trained = [*facts.get("labels", ()), *facts.get("names_in_sources", ())]
            splits = evaluation_splits(rows, self.options.split_by, seen, trained, self.problems)
        roles = search_roles(rows, splits)
        rows = rows.drop(columns=ROLE, errors="ignore").assign(split=splits)
        return rows if roles is None else rows.assign(**{ROLE: roles})

    @contextmanager
    def _reading(self, row: int) -> Iterator[tuple[Path, Box | None, Mask | None]]:
        try:
            yield self._sources[row]
        except BadPhoto as error:
            reason = legible(f"photo '{self.table['path'].iat[row]}' {error.reason}")
            raise frame.Unreadable(problem_at(self._rows, row, reason)) from error


class _InMemory(PhotoDataset):
    def __init__(self, samples: Any, options: PhotoOptions, fitted: dict[str, Any] | None) -> None:
        self._scratch = self.scratch_folder()
        self._samples = rows_of(samples, TableReader(options.columns or {}), self._scratch)
        if self._samples.empty:
            raise frame.FrameError("no samples are given")
        super().__init__("predict", 0, fitted, None, options=options)
        saved = [file.parent == self._scratch for file in self._rows[FILE]]
        self.table["path"] = self.table["path"].mask(saved, self._rows[SOURCE])

    def list_photos(self, path: Path) -> pd.DataFrame:
        return self._samples


def _shown(rows: pd.DataFrame, boxes: list[str] | None) -> pd.DataFrame:
    """A box that the user typed stays as typed."""
    if boxes is not None and any(boxes):
        typed = rows.get("bbox", pd.Series("", rows.index))
        pairs = zip(typed, boxes, strict=True)
        rows = rows.assign(bbox=[cell if Box.parse(cell) else made for cell, made in pairs])
    return visible(rows, ["path", "identity", "split"])
