"""Every change of a record, as an action that can be undone and redone."""

import json
from collections.abc import Collection, Container, Iterable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

import frame
from frame_wildlife.catalog.store.database import Conflict
from frame_wildlife.catalog.store.pictures import Pile, encoded
from frame_wildlife.catalog.store.records import Records
from frame_wildlife.photos.columns import UNLABELLED
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.fieldwork import Fieldwork
from frame_wildlife.tables.folders import legible

EFFECTS = {
    "records": "SELECT photo, identity, p.details, p.exif,"
    " iif(c.pile IS NULL, NULL, p.pile), decides, view"
    " FROM changes c JOIN photos p USING (photo) WHERE action = ?",
    "renames": "SELECT old, new FROM renames WHERE action = ?",
    "decisions": "SELECT photo, identity, decision FROM decisions WHERE action = ?",
    "recipes": "SELECT was, now FROM recipes WHERE action = ?",
    "fieldwork": "SELECT was, now FROM fieldwork WHERE action = ?",
}
"""What an action did, which its undo keeps for a redo."""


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


class History(Records):
    def revision(self) -> int:
        """The number of the latest action that stands, or 0."""
        return self.value("SELECT max(action) FROM actions") or 0

    def name(
        self,
        names: Mapping[str, str | None],
        summary: str,
        keep_unchanged: Container[str] = (),
        described: Mapping[str, Sighting] | None = None,
    ) -> Action:
        """Name photos as one action that `undo` takes back.

        `keep_unchanged` has photos that enter the history even if they stay as they are, which sets
        one with no name aside. `described` has new details and pictures.
        """
        with self.transaction():
            changed, piles = [], self.piles()
            for photo, name in names.items():
                was = self.sighting(photo)
                if photo in piles:
                    raise Conflict(f"'{was.path}' is {piles[photo]}, and can have no name")
                if name is not None and name.strip().lower() in UNLABELLED:
                    raise frame.FrameError(f"'{name}' means a photo with no name; choose another")
                new = (described or {}).get(photo, was)._replace(path=was.path, identity=name)
                if photo in keep_unchanged or new != was:
                    changed.append(new)
            if not changed:
                return Action(None, 0)
            action = self._new_action(summary)
            self._apply(
                action, [(s.photo, s.identity, *encoded(s), None, 1, s.view) for s in changed]
            )
            if described:
                self.reindex()
        return Action(action, len(changed))

    def mend(
        self,
        summary: str,
        sightings: Iterable[Sighting] = (),
        piles: Mapping[str, Pile] | None = None,
        fieldwork: Fieldwork | None = None,
    ) -> Action:
        """As one action: new details or pictures, a move to other `piles`, and new stations.

        It decides nothing, so a photo that waits for a name goes on waiting.
        """
        with self.transaction():
            records, held, was = [], self.piles(), self.fieldwork()
            for each in sightings:
                pile = (piles or {}).get(each.photo)
                pile = None if pile == held.get(each.photo, Pile.ANIMALS) else pile
                if pile is not None or each != self.sighting(each.photo):
                    records.append((each.photo, each.identity, *encoded(each), pile, 0, each.view))
            if not records and fieldwork in (None, was):
                return Action(None, 0)
            action = self._new_action(summary)
            self._apply(action, records)
            if fieldwork is not None and fieldwork != was:
                self._change_fieldwork(action, json.dumps(was), json.dumps(fieldwork))
            self.reindex()
        return Action(action, len(records))

    def change_recipe(
        self, was: Any, now: Mapping[str, Any], files: Mapping[str, bytes], summary: str
    ) -> None:
        """As an action, provided that the recipe still is as it `was`."""
        with self.transaction():
            if self.setting("recipe") != was:
                raise Conflict(f"the recipe of {self.file} has changed meanwhile; start again")
            row = (self._new_action(summary), json.dumps(was), json.dumps(now))
            self.write("INSERT INTO recipes VALUES (?, ?, ?)", [row])
            self.keep_recipe(now, files)

    def _change_fieldwork(self, action: int | None, was: str, now: str) -> None:
        self.write("INSERT INTO fieldwork VALUES (?, ?, ?)", [(action, was, now)])
        self._replace_fieldwork(Fieldwork.of(*json.loads(now)))

    def _new_action(self, summary: str) -> int | None:
        statement = "INSERT INTO actions (time, summary) VALUES (datetime('now'), ?)"
        return self._db.execute(statement, [legible(summary)]).lastrowid

    def _apply(self, action: int | None, records: list[tuple]) -> None:
        """Each is a photo, its name, details and EXIF, any new pile, whether that is a decision
        on its name, and any new picture."""
        self.write(
            "INSERT INTO changes SELECT ?, photo, identity, details, exif, ?,"
            " iif(? IS NULL, NULL, pile), ? FROM photos WHERE photo = ?",
            ((action, view, pile, decides, photo) for photo, *_, pile, decides, view in records),
        )
        self.write(
            "UPDATE photos SET identity = ?, details = ?, exif = ?, pile = coalesce(?, pile)"
            " WHERE photo = ?",
            ((*record, photo) for photo, *record, _, _ in records),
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
                "UPDATE photos SET identity = was, details = c.details, exif = c.exif,"
                " pile = coalesce(c.pile, photos.pile)"
                " FROM changes c WHERE action = ? AND c.photo = photos.photo",
                [number],
            )
            self._swap_views(view for *_, view in effects["records"])
            for was, now in effects["recipes"]:
                self._swap_recipe(now, was)
            for was, _ in effects["fieldwork"]:
                self._replace_fieldwork(Fieldwork.of(*json.loads(was)))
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
            for was, now in effects["recipes"]:
                self.write("INSERT INTO recipes VALUES (?, ?, ?)", [(number, was, now)])
                self._swap_recipe(was, now)
            for was, now in effects["fieldwork"]:
                self._change_fieldwork(number, was, now)
            if self._redescribed(number):
                self.reindex()
        return Undone(number, time, summary, len(effects["records"]))

    def _grounds(
        self, records: list, renames: list, decisions: list, recipes: list, fieldwork: list
    ) -> str:
        """A digest of what an undone action rests on: its photos, and what its names mean."""
        photos = sorted({photo for photo, *_ in [*records, *decisions]})
        photo_history = """
            SELECT identity, p.details, p.exif, coalesce(origin, action),
                (SELECT length(jpeg) FROM pictures WHERE photo = p.photo), p.pile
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
            [self.setting("recipe") for _ in recipes],
            [self.fieldwork() for _ in fieldwork],
        )
        return sha256(json.dumps(grounds).encode()).hexdigest()

    def _redescribed(self, action: int) -> bool:
        query = """
            SELECT 1 FROM changes c JOIN photos p USING (photo)
            WHERE action = ?
                AND ((c.details, c.exif) != (p.details, p.exif) OR c.pile IS NOT NULL)"""
        return bool(self.value(query, action))

    def _built_on(self, action: int) -> str | None:
        """A later action that touched the same photos, or stations, or used a name that this one
        moved."""
        query = """
            WITH own AS (SELECT photo, was FROM changes WHERE action = :action),
                moved AS (
                    SELECT old FROM renames WHERE action = :action
                    UNION SELECT new FROM renames WHERE action = :action)
            SELECT summary, action
            FROM actions JOIN changes USING (action) JOIN photos USING (photo)
                LEFT JOIN renames USING (action)
            WHERE action > :action AND (
                photo IN (SELECT photo FROM own) OR old IN (SELECT was FROM own)
                OR identity IN moved OR was IN moved)
            UNION SELECT summary, action FROM actions JOIN fieldwork USING (action)
            WHERE action > :action AND :action IN (SELECT action FROM fieldwork)
            ORDER BY 2 DESC"""
        row = self._db.execute(query, {"action": action}).fetchone()
        return row and row[0]

    def actions(self, most: int) -> list[tuple[int, str, str]]:
        """The latest that stand, each with its time in UTC and its summary."""
        return self.rows("SELECT action, time, summary FROM actions ORDER BY 1 DESC LIMIT ?", most)

    def mark(self, action: int) -> str | None:
        """What tells an action, standing or undone, from any other that has had its number."""
        query = """
            SELECT time || ' ' || summary FROM (
                SELECT action, time, summary FROM actions
                UNION SELECT action, time, summary FROM undone)
            WHERE action = ?"""
        return self.value(query, action)

    def former_pile(self, photo: str) -> Pile:
        query = "SELECT pile FROM changes WHERE photo = ? AND pile IS NOT NULL ORDER BY action DESC"
        return Pile(self.value(query, photo) or "")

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
            SELECT 1 FROM changes WHERE photo = ? AND action > ? AND decides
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
