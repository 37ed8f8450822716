"""What a catalogue knows of a photo, and of its own history, as plain data."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from types import MappingProxyType
from typing import Literal, NamedTuple

import frame
from frame_wildlife.photos.boxes import Box

Side = Literal["left", "right"]

SIDE_COLUMNS = ("side", "flank", "viewpoint", "orientation")
WHOLE: tuple[float, ...] = (0.0, 0.0, 1.0, 1.0)


class Conflict(frame.FrameError):
    """The catalogue has changed since the caller looked at it."""


class DamagedPicture(frame.FrameError):
    """The catalogue's copy of a photo cannot be decoded."""


class ModelStamp(NamedTuple):
    fingerprint: str
    description: str


class Sighting(NamedTuple):
    photo: str
    """Its key, for good: a digest of the file and the box with which it first came."""
    path: str
    identity: str | None
    details: dict[str, str]
    """The other columns of the user's table."""
    exif: Mapping[str, str] = MappingProxyType({})
    """What the camera wrote. It is kept apart, so that it never overrules a table."""
    view: int | None = None
    """A picture from `Store.add_view`, which is to replace its own."""

    @property
    def facts(self) -> dict[str, str]:
        """The details, and what the camera wrote where they say nothing."""
        written = dict(self.exif)
        if self.details.get("date", written.get("date")) != written.get("date"):
            written.pop("time", None)  # The camera's clock was wrong.
        return self.details | {key: v for key, v in written.items() if key not in self.details}

    @property
    def side(self) -> Side | None:
        for column, cell in self.details.items():
            if column.lower() in SIDE_COLUMNS:
                text = cell.lower()
                left, right = ("left" in text or text == "l"), ("right" in text or text == "r")
                if left != right:
                    return "left" if left else "right"
        return None

    @property
    def time(self) -> datetime | None:
        """By the local clock, where both the day and the time of day are known."""
        facts = self.facts
        with suppress(KeyError, ValueError):
            return datetime.fromisoformat(f"{facts['date']}T{facts['time']}").replace(tzinfo=None)
        return None

    @property
    def position(self) -> tuple[float, float] | None:
        """Latitude and longitude."""
        facts = self.facts
        with suppress(KeyError, ValueError):
            latitude, longitude = float(facts["latitude"]), float(facts["longitude"])
            if abs(latitude) <= 90 and abs(longitude) <= 180:
                return latitude, longitude
        return None


class Framing(NamedTuple):
    """How a picture was cut from its original, by what the user gave."""

    box: str = ""
    mask: str = ""
    """A digest of it."""
    extent: tuple[float, ...] = WHOLE
    """Of the box, or else of the mask: x, y, width and height, as shares of the photo's sides."""
    orientation: int = 1


class Framed(NamedTuple):
    """One stored animal of a photo."""

    photo: str
    identity: str | None
    framing: Framing
    shown_box: Box | None
    """That of its details, which a locator may have found."""
    former_names: set[str]
    decided: bool
    """Whether it is named or set aside."""

    @property
    def beside(self) -> bool:
        """Whether it was located beside a photo's subject, whose key it has before its number."""
        return self.photo.count("-") > 1


class Census(NamedTuple):
    photos: int
    """Those that have a name."""
    individuals: int
    waiting: int
    """The photos that have none."""


class Action(NamedTuple):
    """One step of the history, which one `undo` takes back."""

    action: int | None
    """Its number, or None where there was nothing to change."""
    changed: int


class Undone(NamedTuple):
    """An action that was undone, or redone."""

    action: int
    time: str
    """In UTC."""
    summary: str
    changed: int
