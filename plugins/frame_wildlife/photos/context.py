"""Where, when and from which side each photo was taken, as numbers that a fusion can read."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

import frame
from frame_wildlife.photos.exif import Capture
from frame_wildlife.tables.cells import is_missing

Detail = Literal["place", "date", "side"]
Wanted = bool | list[Detail]
"""True stands for those that some training photo has."""

FACT = "photo_context"
SIDE_COLUMNS = ("orientation", "viewpoint", "side")
SQUARE = 0.1
"""In degrees of latitude, which is 11 km. A model's files hold no finer position."""
WHERE = {
    "place": "the columns `latitude` and `longitude`, or EXIF",
    "date": "the column `date`, or EXIF",
    "side": "a column `orientation`, `viewpoint` or `side`",
}


class Details:
    """Those of a table of photos. `capture` gives a row's time and position."""

    def __init__(self, table: pd.DataFrame, capture: Callable[[int], Capture]) -> None:
        self.table, self.capture = table, capture

    def fit(self, wanted: Wanted) -> dict[str, Any]:
        """What a run keeps of each detail, to encode other photos alike."""
        training = (self.table["split"] == "train").to_numpy()
        asked = [name for name in get_args(Detail) if wanted is True or name in (wanted or ())]
        fitted: dict[str, Any] = {}
        for name in asked:
            known = getattr(self, name)[training].dropna()
            if len(known):
                fitted[name] = _FIT[name](known)
                frame.note(f"Context: {len(known):,} of {training.sum():,} photos have a {name}.")
            elif wanted is not True:
                raise frame.FrameError(
                    f"data.context: no training photo has a {name}, which comes from {WHERE[name]}"
                )
        if not fitted:
            sources = "; ".join(f"a {name} comes from {WHERE[name]}" for name in asked)
            raise frame.FrameError(f"data.context: the photos have no context to fuse: {sources}")
        return fitted

    def encode(self, fitted: dict[str, Any]) -> np.ndarray:
        """[rows, C]: each detail's numbers, or zeros, and then 1 where it is known."""
        columns = []
        for name, facts in fitted.items():
            numbers = _ENCODE[name](getattr(self, name), facts)
            known = np.isfinite(numbers).all(1, keepdims=True)
            columns += [np.where(known, numbers, 0), known]
            if unknown := int((~known).sum()):
                frame.note(
                    f"The model reads each photo's {name}, and {unknown:,} of {len(known):,} have"
                    " none that it knows."
                )
        return np.hstack(columns).astype(np.float32)

    @cached_property
    def place(self) -> pd.DataFrame:
        """The centre of each photo's square."""
        exact = np.array([each[1:3] for each in self._captures], dtype=float).reshape(-1, 2)
        north = (np.floor(exact[:, 0] / SQUARE) + 0.5) * SQUARE
        width = SQUARE / np.cos(np.radians(np.minimum(abs(north), 89)))
        east = (np.floor(exact[:, 1] / width) + 0.5) * width
        return pd.DataFrame({"north": north, "east": east}).round(3)

    @cached_property
    def date(self) -> pd.Series:
        """The share of the year that has passed. A month alone counts as its middle."""
        typed = self.table.get("date", pd.Series("", self.table.index))
        days = [
            f"{cell}-15"[:10] if cell else f"{self._captures[row].time or ''}"[:10]
            for row, cell in enumerate(typed)
        ]
        dates = pd.to_datetime(pd.Series(days, dtype=str), format="%Y-%m-%d", errors="coerce")
        return (dates.dt.day_of_year - 1) / 365.25

    @cached_property
    def side(self) -> pd.Series:
        sides = pd.Series(np.nan, self.table.index, dtype=str)
        for name in (name for name in self.table if name.lower() in SIDE_COLUMNS):
            cells = self.table[name].str.lower()
            sides = sides.fillna(cells.mask(is_missing(cells) | (cells == "unknown")))
        return sides

    @cached_property
    def _captures(self) -> list[Capture]:
        return [self.capture(row) for row in range(len(self.table))]


def _fit_place(known: pd.DataFrame) -> dict[str, Any]:
    squares = known.drop_duplicates().to_numpy()
    origin = squares[len(squares) // 2]
    spread = np.sqrt(np.square(_offsets(squares, origin)).mean())
    return {"origin": origin.tolist(), "spread": max(SQUARE, float(f"{spread:.2g}"))}


def _offsets(places: np.ndarray, origin: Any) -> np.ndarray:
    """In degrees, by the short way round."""
    return (places - origin + 180) % 360 - 180


def _seasons(shares: pd.Series, _: Any) -> np.ndarray:
    angle = 2 * np.pi * shares.to_numpy(float)
    return np.stack([np.sin(angle), np.cos(angle)], axis=1)


def _one_hot(sides: pd.Series, names: list[str]) -> np.ndarray:
    chosen = sides.to_numpy(object)[:, None] == np.array(names, dtype=object)
    return np.where(chosen.any(1, keepdims=True), chosen, np.nan)


_FIT: dict[str, Callable[[Any], Any]] = {
    "place": _fit_place,
    "date": lambda _: "season",
    "side": lambda known: sorted(set(known)),
}
_ENCODE: dict[str, Callable[[Any, Any], np.ndarray]] = {
    "place": lambda places, fit: _offsets(places.to_numpy(), fit["origin"]) / fit["spread"],
    "date": _seasons,
    "side": _one_hot,
}
