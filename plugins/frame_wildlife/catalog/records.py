"""What a catalogue knows of a photo, and of its own history, as plain data."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import frame
from frame_wildlife.photos.boxes import Box

WHOLE: tuple[float, ...] = (0.0, 0.0, 1.0, 1.0)


class Conflict(frame.FrameError):
    """The catalogue has changed since the caller looked at it."""


class DamagedPicture(frame.FrameError):
    """The catalogue's copy of a photo cannot be decoded."""


class ModelStamp(NamedTuple):
    fingerprint: str
    description: str


@dataclass(frozen=True)
class Settings:
    """Of one search. The `matcher` and the `shortlist` change the recipe for that search alone."""

    matcher: Any = None
    error_rate: float = 0.05
    shortlist: int | None = None
    top: int = 5

    def __post_init__(self) -> None:
        if not 0 < self.error_rate < 0.5:
            raise frame.FrameError(
                f"--error-rate is a fraction between 0 and 0.5, such as 0.05, not {self.error_rate}"
            )
        for name, count in {"shortlist": self.shortlist, "top": self.top}.items():
            if count is not None and count < 1:
                raise frame.FrameError(f"--{name} must be 1 or more, not {count}")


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
