"""Every change of a record, as an action that can be undone and redone."""

import json
from collections.abc import Collection, Container, Iterable, Mapping
from hashlib import sha256

import frame
from frame_wildlife.catalog.records import Action, Conflict, Undone
from frame_wildlife.catalog.store.origins import Origins
from frame_wildlife.catalog.store.photos import encoded
from frame_wildlife.photos.columns import UNLABELLED
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.tables.folders import legible

EFFECTS = {
    "records": "SELECT photo, identity, p.details, p.exif, view"
    " FROM changes JOIN photos p USING (photo) WHERE action = ?",
    "renames": "SELECT old, new FROM renames WHERE action = ?",
    "decisions": "SELECT photo, identity, decision FROM decisions WHERE action = ?",
}
"""What an action did, which its undo keeps for a redo."""


class History(Origins):
    def revision(self) -> int:
        """The number of the latest action that stands, or 0."""
        return self.value("SELECT max(action) FROM actions") or 0

    def latest(self) -> Undone | None:
        """What `undo` would take back."""
        query = """
            SELECT action, time, summary, (SELECT count(*) FROM changes WHERE action = a.action)
            FROM actions a ORDER BY action DESC LIMIT 1"""
        return next((Undone(*row) for row in self.rows(query)), None)

    def name(
        self,
        names: Mapping[str, str | None],
        summary: str,
        expected: Mapping[str, str | None] | None = None,
        keep_unchanged: Container[str] = (),
        described: Mapping[str, Sighting] | None = None,
    ) -> Action:
        """Name photos as one action that `undo` takes back.

        `expected` has the names that the caller saw, and any other is a Conflict. `keep_unchanged`
        has photos that enter the history even if they stay as they are, which sets one with no
        name aside. `described` has new details and pictures.
        """
        with self.transaction():
            for photo, seen in (expected or {}).items():
                if (now := self.sighting(photo)).identity != seen:
                    state = f"is named '{now.identity}'" if now.identity else "has no name"
                    raise Conflict(f"'{now.path}' was changed meanwhile, and {state}; look again")
            changed = []
            for photo, name in names.items():
                was = self.sighting(photo)
                if name is not None and name.strip().lower() in UNLABELLED:
                    raise frame.FrameError(f"'{name}' means a photo with no name; choose another")
                new = (described or {}).get(photo, was)._replace(path=was.path, identity=name)
                if photo in keep_unchanged or new != was:
                    changed.append(new)
            if not changed:
                return Action(None, 0)
            action = self._db.execute(
                "INSERT INTO actions (time, summary) VALUES (datetime('now'), ?)",
                [legible(summary)],
            ).lastrowid
            self._apply(action, [(s.photo, s.identity, *encoded(s), s.view) for s in changed])
            if described:
                self.reindex()
        return Action(action, len(changed))

    def describe_waiting(self, sightings: Collection[Sighting]) -> None:
        """Replace the details and pictures of photos that are no records yet."""
        with self.transaction():
            self.write(
                "UPDATE photos SET details = ?, exif = ? WHERE photo = ?",
                ((*encoded(each), each.photo) for each in sightings),
            )
            self._swap_views(each.view for each in sightings)

    def _apply(self, action: int | None, records: list[tuple]) -> None:
        self.write(
            "INSERT INTO changes SELECT ?, photo, identity, details, exif, ? FROM photos"
            " WHERE photo = ?",
            ((action, view, photo) for photo, *_, view in records),
        )
        self.write(
            "UPDATE photos SET identity = ?, details = ?, exif = ? WHERE photo = ?",
            ((*record, photo) for photo, *record, _ in records),
        )
        self._swap_views(view for *_, view in records)

    def undo(self, action: int | None = None) -> Undone:
        """Take back the latest action, or an earlier one that no later action builds on."""
        with self.transaction():
            query = "SELECT action, time, summary, coalesce(origin, action) FROM actions"
            found = self.rows(f"{query} WHERE action = ?", action or self.revision())
            if not found and action:
                raise Conflict("that change has been undone already")
            if not found:
                raise frame.FrameError(f"{self.file} has nothing to undo")
            number, time, summary, origin = found[0]
            if later := self._built_on(number):
                raise Conflict(f"`{summary}` was followed by `{later}`; undo that first")
            effects = {kind: self.rows(query, number) for kind, query in EFFECTS.items()}
            redescribed = self._redescribed(number)
            self._db.execute(
                "UPDATE photos SET identity = was, details = changes.details, exif = changes.exif"
                " FROM changes WHERE action = ? AND changes.photo = photos.photo",
                [number],
            )
            self._swap_views(view for *_, view in effects["records"])
            self._db.execute("DELETE FROM actions WHERE action = ?", [number])
            self._db.execute(
                "INSERT INTO undone VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (number, origin, time, summary, json.dumps(effects), self._grounds(**effects)),
            )
            if redescribed:
                self.reindex()
        return Undone(number, time, summary, len(effects["records"]))

    def redo(self, action: int | None = None) -> Undone:
        """Make the latest undone action again, or the named one, if all that it rests on is as
        its undo left it. Its number stays, unless later actions stand: it then follows them."""
        with self.transaction():
            query = "SELECT * FROM undone WHERE action = coalesce(?, action) ORDER BY turn DESC"
            if not (found := self._db.execute(query, [action]).fetchone()):
                if action:
                    raise Conflict("that change has been redone already, or was never undone")
                raise frame.FrameError(f"{self.file} has nothing to redo")
            turn, number, origin, time, summary, stored, grounds = found
            effects = json.loads(stored)
            if self._grounds(**effects) != grounds:
                raise Conflict(
                    f"`{summary}` cannot be redone, as its photos or names have changed since it"
                    " was undone; make the change again if it is still right"
                )
            self._db.execute("DELETE FROM undone WHERE turn = ?", [turn])
            number = (
                self._db.execute(
                    "INSERT INTO actions VALUES (?, ?, ?, ?)",
                    (number if number > self.revision() else None, time, summary, origin),
                ).lastrowid
                or 0
            )
            self._apply(number, effects["records"])
            for old, new in effects["renames"]:
                self.keep_rename(number, old, new)
            self.keep_decisions(number, effects["decisions"])
            if self._redescribed(number):
                self.reindex()
        return Undone(number, time, summary, len(effects["records"]))

    def _grounds(self, records: list, renames: list, decisions: list) -> str:
        """A digest of what an undone action rests on: its photos, and what its names mean."""
        photos = sorted({photo for photo, *_ in [*records, *decisions]})
        photo_history = """
            SELECT identity, p.details, p.exif, coalesce(origin, action),
                (SELECT length(jpeg) FROM pictures WHERE photo = p.photo)
            FROM photos p LEFT JOIN changes USING (photo) LEFT JOIN actions USING (action)
            WHERE photo = ? ORDER BY 4"""
        name_history = """
            SELECT coalesce(origin, action) FROM renames JOIN actions USING (action)
            WHERE ? IN (old, new) ORDER BY 1"""
        names = sorted({name for _, name, *_ in records if name})
        grounds = (
            [self.rows(photo_history, photo) for photo in photos],
            [(self.holds(name), self.rows(name_history, name)) for name in names],
            [self.photos_of(old) for old, _ in renames],
        )
        return sha256(json.dumps(grounds).encode()).hexdigest()

    def _redescribed(self, action: int) -> bool:
        query = """
            SELECT 1 FROM changes c JOIN photos p USING (photo)
            WHERE action = ? AND (c.details, c.exif) != (p.details, p.exif)"""
        return bool(self.value(query, action))

    def _built_on(self, action: int) -> str | None:
        """A later action that touched the same photos, or used a name that this one moved."""
        query = """
            WITH own AS (SELECT photo, was FROM changes WHERE action = :action),
                moved AS (
                    SELECT old FROM renames WHERE action = :action
                    UNION SELECT new FROM renames WHERE action = :action)
            SELECT summary
            FROM actions JOIN changes USING (action) JOIN photos USING (photo)
                LEFT JOIN renames USING (action)
            WHERE action > :action AND (
                photo IN (SELECT photo FROM own) OR old IN (SELECT was FROM own)
                OR identity IN moved OR was IN moved)
            ORDER BY action DESC"""
        row = self._db.execute(query, {"action": action}).fetchone()
        return row and row[0]

    def renames(self) -> list[tuple[int, str, str]]:
        """The renames and merges that stand, in order: action, old name and new."""
        return self.rows("SELECT action, old, new FROM renames ORDER BY action")

    def decisions(self, photo: str) -> list[tuple[int, str | None, str]]:
        """The rows that were confirmed for it, the latest first: action, identity and decision."""
        query = "SELECT action, identity, decision FROM decisions WHERE photo = ? ORDER BY 1 DESC"
        return self.rows(query, photo)

    def named_since(self, photo: str, revision: int) -> bool:
        """Whether anything but a page's row or a rename has changed it after that revision."""
        query = """
            SELECT 1 FROM changes WHERE photo = ? AND action > ?
            AND action NOT IN (SELECT action FROM renames)
            AND NOT EXISTS (
                SELECT 1 FROM decisions d
                WHERE (d.action, d.photo) = (changes.action, changes.photo) AND decision != '')"""
        return bool(self.value(query, photo, revision))

    def keep_rename(self, action: int | None, old: str, new: str) -> None:
        self.write("INSERT INTO renames VALUES (?, ?, ?)", [(action, old, new)])

    def keep_decisions(self, action: int, rows: Iterable[Collection[str | None]]) -> None:
        """The rows of a table that an action confirmed: photo, identity and decision."""
        self.write("INSERT INTO decisions VALUES (?, ?, ?, ?)", ((action, *row) for row in rows))
