"""A catalogue as the review sees it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from frame_wildlife.catalog.names import Names
from frame_wildlife.catalog.store import Store, open_store

Opener = Callable[[], AbstractContextManager[Store]]

LOCK_WAIT_SECONDS = 10


class Card(NamedTuple):
    """The little that a page holds of every photo. `page/review/ledger.js` reads it in order."""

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
    view: int | None = None
    """It changes with the picture, which a browser may have kept."""
    detail: float | None = None
    """How plain its marks are. An individual is shown by the photos that have most."""


def open_desk(file: str | Path) -> AbstractContextManager[Store]:
    """A person waits for each answer, so a catalogue that is busy is soon reported."""
    return open_store(file, wait=LOCK_WAIT_SECONDS)


def title_of(store: Store) -> str:
    return store.file.name.encode(errors="replace").decode()


def cards_of(store: Store) -> list[Card]:
    cards, piles = [Card(*row) for row in store.cards()], store.piles()
    return [each._replace(best=None) if each.best in piles else each for each in cards]


def decide(store: Store, names: Mapping[str, str], summary: str) -> int | None:
    """Name photos, or with "" set them aside, and return the action that `undo` takes."""
    held = Names(store)
    spelt = {photo: held.spelling(name) for photo, name in names.items()}
    return store.name(spelt, f"review: {summary}", keep_unchanged=spelt).action
