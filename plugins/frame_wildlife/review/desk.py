"""What the review needs of a catalogue."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol


class Card(NamedTuple):
    """The little that a page holds of every photo. `page/ledger.js` reads it by position."""

    photo: str
    path: str
    name: str | None
    """None until someone decides, and empty for a photo that was set aside on purpose."""
    taken: str | None
    side: str | None
    verdict: str | None
    """None if it was never searched for."""
    group: str | None
    best: str | None
    """The photo of its first candidate."""
    encounter: str | None = None
    """A label that it shares with the photos that were taken together with it."""


class Match(NamedTuple):
    photo: str
    score: float
    matched: int
    points: Sequence[Sequence[float]]
    """Some of the matched points: x, y, and the candidate's x, y, as fractions of the pictures."""


class Desk(Protocol):
    """An open catalogue. A change that cannot be made raises `FrameError`, and changes nothing."""

    def title(self) -> str: ...

    def key(self) -> str:
        """What tells this catalogue from any other."""

    def transaction(self, *, writing: bool = True) -> AbstractContextManager[None]: ...

    def stamp(self) -> str:
        """Differs after any change of the cards."""

    def revision(self) -> int:
        """What a file of decisions carries, so that `confirm` knows which renames came later."""

    def cards(self) -> list[Card]: ...

    def holds(self, name: str) -> bool:
        """Whether an individual has this name."""

    def name_of(self, photo: str) -> str | None:
        """As `Card.name`."""

    def details(self, photo: str) -> dict[str, str]: ...

    def matches(self, photo: str) -> list[Match]: ...

    def picture(self, photo: str) -> bytes:
        """A JPEG; empty for a photo that the catalogue lacks."""

    def mask(self, photo: str) -> bytes | None:
        """A PNG that spans the picture, and is white on the animal."""

    def name(self, names: Mapping[str, str], summary: str) -> int | None:
        """Name photos, or with "" set them aside, and return the action that `undo` takes."""

    def rename(self, old: str, new: str) -> int | None: ...

    def merge(self, duplicate: str, kept: str) -> int | None: ...

    def undo(self, action: int) -> None: ...

    def redo(self, action: int) -> int:
        """Make an undone action again, and return the action that `undo` now takes."""
