"""A catalogue as the review sees it: the `Desk` of frame_wildlife.review."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from frame_wildlife.catalog import naming
from frame_wildlife.catalog.store import Store, open_store
from frame_wildlife.review import PAGE_START as PAGE_START
from frame_wildlife.review import Card, Match, write_page

LOCK_WAIT_SECONDS = 10


class StoreDesk:
    def __init__(self, store: Store) -> None:
        self.store = store

    def title(self) -> str:
        return self.store.file.name.encode(errors="replace").decode()

    def key(self) -> str:
        return self.store.setting("id")

    def transaction(self, *, writing: bool = True) -> AbstractContextManager[None]:
        return self.store.transaction(writing=writing)

    def stamp(self) -> str:
        return self.store.stamp()

    def revision(self) -> int:
        return self.store.revision()

    def cards(self) -> list[Card]:
        return [Card(*row) for row in self.store.cards()]

    def holds(self, name: str) -> bool:
        return self.store.holds(name)

    def name_of(self, photo: str) -> str | None:
        return self.store.state(photo)

    def details(self, photo: str) -> dict[str, str]:
        return self.store.sighting(photo).facts

    def matches(self, photo: str) -> list[Match]:
        return [
            Match(other, score, matched, json.loads(points))
            for other, score, matched, points in self.store.candidates(photo)
        ]

    def picture(self, photo: str) -> bytes:
        return self.store.picture(photo)

    def mask(self, photo: str) -> bytes | None:
        return self.store.mask(photo)

    def name(self, names: Mapping[str, str], summary: str) -> int | None:
        held = naming.Names(self.store)
        spelt = {photo: held.spelling(name) for photo, name in names.items()}
        return self.store.name(spelt, f"review: {summary}", keep_unchanged=spelt).action

    def rename(self, old: str, new: str) -> int | None:
        return naming.rename(self.store, old, new).action

    def merge(self, duplicate: str, kept: str) -> int | None:
        return naming.merge(self.store, duplicate, kept).action

    def latest(self) -> tuple[int, str] | None:
        if (latest := self.store.latest()) is None:
            return None
        action, time, summary, count = latest
        return action, f"“{summary}”, of {time} UTC, which changed {count:,} photos"

    def undo(self, action: int) -> None:
        self.store.undo(action)

    def redo(self, action: int) -> int:
        """The action's number afterwards."""
        return self.store.redo(action).action


@contextmanager
def open_desk(file: str | Path) -> Iterator[StoreDesk]:
    with open_store(file, wait=LOCK_WAIT_SECONDS) as store:
        yield StoreDesk(store)


def write_review(store: Store, file: Path, photos: Sequence[str], explanation: str) -> None:
    """Write the offline page for photos whose proposals are stored."""
    write_page(StoreDesk(store), file, photos, explanation)
