"""What any data set of photos offers, however it is put together."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor

import frame
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.columns import ROLE
from frame_wildlife.photos.context import FACT, Details, Wanted
from frame_wildlife.photos.exif import Capture
from frame_wildlife.photos.heading import LOOKED_AT, heading_of
from frame_wildlife.photos.numbering import fit_names, number_rows


class PassedOver(NamedTuple):
    """A frame that a detector or a table says shows no animal of the study."""

    path: str
    file: Path
    capture: Capture
    cells: dict[str, str]
    """Any station and camera that a table gives it."""
    other: bool
    """Whether it shows something else, such as a person or another species."""


class Photos(frame.Dataset):
    """Photos of individuals, as a catalogue or a matcher needs them.

    `table` has `path`, `identity` and `split`. To read a new layout, subclass `PhotoDataset`.
    """

    task = "reid"
    id_column = "path"
    label_column = "identity"
    from_folders = False
    """Whether no table lists the photos, so that their folders are all that tells of them."""
    named_by_folders = False
    """Whether its names are only those of folders, which may as well be stations."""
    date_heading = "date"
    """What the user's table calls its column of dates."""
    stations_file: Path | None = None
    """A table of stations and deployments, where the layout includes one."""

    @property
    def protocol(self) -> str | None:
        """The name of the protocol by which this data is officially scored, if it has one."""
        return None

    def number(
        self, fitted: dict[str, Any] | None, domain_column: str, context: Wanted = False
    ) -> None:
        """Set `facts`, from the training rows of `table` unless a run has `fitted` them."""
        self.facts = fitted or fit_names(self.table, domain_column)
        self._numbers = number_rows(self.table, domain_column, self.facts)
        details = Details(self.table, self.capture)
        if context and not fitted:
            self.facts[FACT] = details.fit(context)
        if FACT in self.facts:
            self._numbers["context"] = details.encode(self.facts[FACT])

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        numbers = {key: torch.tensor(values[row]) for key, values in self._numbers.items()}
        return {"rgb": self.pixels(row), **numbers}

    def pixels(self, row: int) -> Tensor:
        """[3, size, size] of uint8: what the model sees."""
        raise NotImplementedError

    def file(self, row: int) -> Path:
        raise NotImplementedError

    def box(self, row: int) -> Box | None:
        """The box that came with the data, or that of an animal located beside the subject."""
        raise NotImplementedError

    def photo(self, row: int, longest: int) -> Image.Image:
        """Upright, cropped to the animal and RGB, with no side above `longest`."""
        raise NotImplementedError

    def mask(self, row: int, size: tuple[int, int] = (256, 256)) -> np.ndarray | None:
        """Booleans [height, width] that span `photo`, from the user or from `data.locator`."""
        raise NotImplementedError

    def capture(self, row: int) -> Capture:
        """Time, position and camera: from the table, and from EXIF where it has none."""
        raise NotImplementedError

    def passed_over(self) -> list[PassedOver]:
        """They have no row, but their times say when a camera worked."""
        return []

    def trait(self, name: str) -> str | int | float | None:
        """Also `heading`: "upright" for side views, or "any", as from above."""
        if name != "heading":
            return super().trait(name)
        photos = []
        for row in np.linspace(0, len(self) - 1, min(len(self), LOOKED_AT)).astype(int).tolist():
            with suppress(frame.Unreadable):  # It is reported when training meets it.
                photos.append(self.photo(row, 64))
        return heading_of(photos)

    def names(self) -> pd.DataFrame:
        return self.table.filter(["path", "bbox"])

    def splits(self) -> dict[str, np.ndarray]:
        """A database is trained on, and also searched by the queries of "test".

        An evaluator tells its rows by the column `search_role`, which is then "gallery".
        """
        splits = super().splits()
        if ROLE in self.table and "test" in splits:
            splits["test"] = np.union1d(
                splits["test"], np.flatnonzero(self.table[ROLE] == "gallery")
            )
        return splits
