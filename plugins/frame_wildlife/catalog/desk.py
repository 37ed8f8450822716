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

# A photo that has a history and no name was left so on purpose.
NAME = "coalesce(identity, (SELECT '' FROM changes WHERE changes.photo = photos.photo))"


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
        history = "SELECT count(*), total(action), (SELECT seq FROM sqlite_sequence WHERE name = 'actions')"
        parts = (
            f"{history} FROM actions",
            "SELECT count(*) FROM photos",
            "SELECT count(DISTINCT grp), total(score), total(length(verdict)) FROM proposals",
        )
        return repr([self.store.rows(each) for each in parts])

    def revision(self) -> int:
        return self.store.revision()

    def cards(self) -> list[Card]:
        query = f"""
            SELECT photo, path, {NAME}, taken, side, verdict, grp,
                (SELECT other FROM candidates WHERE candidates.photo = photos.photo ORDER BY rank)
            FROM photos LEFT JOIN proposals USING (photo) ORDER BY photos.rowid"""
        return [Card(*row) for row in self.store.rows(query)]

    def holds(self, name: str) -> bool:
        return bool(self.store.value("SELECT 1 FROM photos WHERE identity = ?", name))

    def name_of(self, photo: str) -> str | None:
        return self.store.value(f"SELECT {NAME} FROM photos WHERE photo = ?", photo)

    def details(self, photo: str) -> dict[str, str]:
        return self.store.sighting(photo).facts

    def matches(self, photo: str) -> list[Match]:
        query = "SELECT other, score, points, pairs FROM candidates WHERE photo = ? ORDER BY rank"
        return [
            Match(other, score, matched, json.loads(points))
            for other, score, matched, points in self.store.rows(query, photo)
        ]

    def picture(self, photo: str) -> bytes:
        return self.store.picture(photo)

    def mask(self, photo: str) -> bytes | None:
        return self.store.mask(photo)

    def name(self, names: Mapping[str, str], summary: str) -> int | None:
        held = naming.Names(self.store)
        spelt = {photo: held.spelling(name) for photo, name in names.items()}
        return self.store.name(spelt, f"review: {summary}", keep_unchanged=True).action

    def rename(self, old: str, new: str) -> int | None:
        return naming.rename(self.store, old, new).action

    def merge(self, duplicate: str, kept: str) -> int | None:
        return naming.merge(self.store, duplicate, kept).action

    def latest(self) -> tuple[int, str] | None:
        query = """
            SELECT action, time, summary, (SELECT count(*) FROM changes WHERE action = a.action)
            FROM actions a ORDER BY action DESC LIMIT 1"""
        for action, time, summary, count in self.store.rows(query):
            return action, f"“{summary}”, of {time} UTC, which changed {count:,} photos"
        return None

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
