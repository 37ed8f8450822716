"""The catalogue: one SQLite file with the photos, their names, and the model that embedded them.

Every photo that the catalogue has been shown is kept. Those that were named or set aside are its
records, and the rest wait for a decision. Only `name` changes a record, so that every change can
be undone.
"""

import json
import os
import sqlite3
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

import frame
from frame_wildlife.catalog import migrations
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.columns import UNLABELLED
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.encounters import EncounterRule, find_encounters
from frame_wildlife.tables.folders import legible

if TYPE_CHECKING:
    from frame_wildlife.search.answers import Answer

BYTES_PER_PART = 2**26  # SQLite refuses a single value over 1 GB.
MASK = "mask"
WHOLE: tuple[float, ...] = (0.0, 0.0, 1.0, 1.0)
# A photo that has a history and no name was set aside.
STATE = "coalesce(identity, (SELECT '' FROM changes WHERE changes.photo = photos.photo))"
FRAMED = """
    photo, identity, framing, details,
    (SELECT json_group_array(was) FROM changes WHERE changes.photo = photos.photo)"""
EFFECTS = {
    "records": "SELECT photo, identity, p.details, p.exif, view"
    " FROM changes JOIN photos p USING (photo) WHERE action = ?",
    "renames": "SELECT old, new FROM renames WHERE action = ?",
    "decisions": "SELECT photo, identity, decision FROM decisions WHERE action = ?",
    "recipes": "SELECT was, now FROM recipes WHERE action = ?",
}
"""What an action did, which its undo keeps for a redo."""


class Conflict(frame.FrameError):
    """The catalogue has changed since the caller looked at it."""


class DamagedPicture(frame.FrameError):
    """The catalogue's copy of a photo cannot be decoded."""


class ModelStamp(NamedTuple):
    fingerprint: str
    description: str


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


class Store:
    """From `open_store`. Each method that writes is one transaction, or joins the caller's."""

    def __init__(self, file: Path, connection: sqlite3.Connection) -> None:
        self.file = file
        self._db = connection

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        # A writer takes the lock first, so that what it reads still holds when it commits.
        self._db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        with self._db:
            yield

    def writable(self) -> bool:
        return not self.value("PRAGMA query_only")

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self._db.execute(query, parameters).fetchall()

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._db.execute(query, parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        row = self._db.execute(query, parameters).fetchone()
        return row and row[0]

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each row."""
        with self.transaction():
            self._db.executemany(statement, rows)

    def setting(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE key = ?", key)
        return default if stored is None else json.loads(stored)

    def keep_setting(self, key: str, value: object) -> None:
        if self.setting(key) != value:
            self.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", [(key, json.dumps(value))])

    # The recipe

    def keep_recipe(self, recipe: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        """With the files of the runs that it reads."""
        if self.setting("recipe") != recipe:
            with self.transaction():
                self.write("INSERT OR IGNORE INTO kept_files VALUES (?, ?)", files.items())
                self.keep_setting("recipe", recipe)

    def kept_file(self, name: str) -> bytes | None:
        return self.value("SELECT content FROM kept_files WHERE name = ?", name)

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

    def _swap_recipe(self, old: str, new: str) -> None:
        """A recipe that the user has chosen since then stands."""
        if self.setting("recipe") == json.loads(old):
            self.keep_setting("recipe", json.loads(new))

    # The model

    def model(self) -> ModelStamp | None:
        row = self._db.execute("SELECT fingerprint, description FROM model").fetchone()
        return row and ModelStamp(*row)

    def model_files(self) -> dict[str, bytes]:
        parts: dict[str, list[bytes]] = {}
        for name, part in self._db.execute(
            "SELECT name, content FROM model_files ORDER BY name, start"
        ):
            parts.setdefault(name, []).append(part)
        return {name: b"".join(each) for name, each in parts.items()}

    def require_model(self, stamp: ModelStamp) -> None:
        own = self.model()
        if own is None or own.fingerprint != stamp.fingerprint:
            raise frame.FrameError(
                f"{self.file} holds embeddings from {own.description if own else 'no model'},"
                f" which cannot be compared with those from {stamp.description}; leave out"
                " --model, or change models with `frame reembed`"
            )

    def set_model(
        self, stamp: ModelStamp, files: Mapping[str, bytes], vectors: Mapping[str, np.ndarray]
    ) -> None:
        """Replace the model and every embedding together."""
        with self.transaction():
            if missing := len(self.identities().keys() - vectors.keys()):
                raise frame.FrameError(
                    f"{missing:,} photos in {self.file} have no new embedding, so its model is"
                    " unchanged; if they were added meanwhile, run the command again"
                )
            for table in ("model", "model_files", "embeddings"):
                self._db.execute(f"DELETE FROM {table}")
            self._db.execute("INSERT INTO model VALUES (?, ?)", stamp)
            self._db.executemany(
                "INSERT INTO model_files VALUES (?, ?, ?)",
                (
                    (name, start, content[start : start + BYTES_PER_PART])
                    for name, content in files.items()
                    for start in range(0, len(content), BYTES_PER_PART)
                ),
            )
            self.keep_embeddings(stamp, vectors)

    # Photos

    def add(
        self, stamp: ModelStamp, photos: Iterable[tuple[Sighting, bytes, np.ndarray | None]]
    ) -> None:
        """Keep photos, each with its JPEG and any embedding, as yet without names.

        One that is there already keeps its record, and has its picture mended.
        """
        with self.transaction():
            for each, jpeg, vector in photos:
                self._db.execute(
                    "INSERT OR IGNORE INTO photos (photo, path, details, exif) VALUES (?, ?, ?, ?)",
                    (each.photo, each.path, *_encoded(each)),
                )
                self._db.execute(
                    "INSERT OR REPLACE INTO pictures VALUES (?, ?)", (each.photo, jpeg)
                )
                self.keep_embeddings(stamp, {} if vector is None else {each.photo: vector})

    def wanted(self, photos: Iterable[str]) -> set[str]:
        """Those that are absent, or whose picture is damaged."""
        wanted = set()
        for photo in photos:
            try:
                self.image(photo, draft=True)
            except DamagedPicture:
                wanted.add(photo)
        return wanted

    def remember_paths(self, seen: Iterable[tuple[str, str, Path]]) -> None:
        """Each photo's path as its table gave it, and its file."""
        self.write(
            "INSERT OR IGNORE INTO paths VALUES (?, ?)",
            ((legible(each), photo) for photo, path, file in seen for each in (path, str(file))),
        )

    def photos_at(self, path: str) -> list[str]:
        return self.column("SELECT photo FROM paths WHERE path = ?", path)

    def paths_of(self, photo: str) -> list[str]:
        """Every path that it has had. A key that the catalogue lacks has none."""
        query = """
            SELECT path FROM paths WHERE photo = ? UNION SELECT path FROM photos WHERE photo = ?"""
        return self.column(query, photo, photo)

    def picture(self, photo: str) -> bytes:
        return self.value("SELECT CAST(jpeg AS BLOB) FROM pictures WHERE photo = ?", photo) or b""

    def image(self, photo: str, *, draft: bool = False) -> Image.Image:
        """The picture, decoded. A `draft` is small, and quick."""
        try:
            image = Image.open(BytesIO(self.picture(photo)), formats=["JPEG"])
            if draft:
                image.draft("RGB", (1, 1))
            return image.convert("RGB")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            path = self.value("SELECT path FROM photos WHERE photo = ?", photo) or photo
            raise DamagedPicture(
                f"the copy of '{path}' in {self.file} is damaged; mend it by giving the original"
                " to `frame enroll` or `frame identify` again"
            ) from error

    def on_animal(self, photo: str) -> np.ndarray:
        """Its mask as booleans: all of the picture, where it has none that can be read."""
        with suppress(OSError):
            return np.asarray(Image.open(BytesIO(self.mask(photo) or b""), formats=["PNG"]), bool)
        return np.ones((1, 1), bool)

    def embeddings(self, photos: Sequence[str]) -> np.ndarray:
        """[len(photos), D], of unit length."""
        query = "SELECT vector FROM embeddings WHERE photo = ?"
        stored = [self.value(query, photo) or b"" for photo in photos]
        if len(set(map(len, stored))) > 1 or not all(stored):
            raise frame.FrameError(f"{self.file} has a damaged embedding; run `frame reembed`")
        width = (self.value("SELECT length(vector) FROM embeddings") or 0) // 4
        return np.frombuffer(bytearray().join(stored), "<f4").reshape(len(photos), width)

    def is_embedded(self, photo: str) -> bool:
        return bool(self.value("SELECT 1 FROM embeddings WHERE photo = ?", photo))

    def unembedded(self, named: bool) -> list[str]:
        """The `named` photos, or all, that have no embedding of their present picture."""
        query = """
            SELECT photo FROM photos WHERE identity IS NOT NULL OR NOT ?
            EXCEPT SELECT photo FROM embeddings"""
        return self.column(query, named)

    def keep_embeddings(self, stamp: ModelStamp, vectors: Mapping[str, np.ndarray]) -> None:
        with self.transaction():
            self.require_model(stamp)
            rows = ((photo, each.astype("<f4").tobytes()) for photo, each in vectors.items())
            self.write("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)

    # Records

    def identities(self) -> dict[str, str | None]:
        """The name of every photo, or None for one that waits for a decision."""
        return dict(self.rows("SELECT photo, identity FROM photos"))

    def state(self, photo: str) -> str | None:
        """Its name, or "" if it is set aside, or None if it waits for a decision."""
        return self.value(f"SELECT {STATE} FROM photos WHERE photo = ?", photo)

    def states(self) -> dict[str, str | None]:
        return dict(self.rows(f"SELECT photo, {STATE} FROM photos"))

    def individuals(self) -> set[str]:
        return set(self.column("SELECT DISTINCT identity FROM photos WHERE identity IS NOT NULL"))

    def holds(self, name: str) -> bool:
        return bool(self.value("SELECT 1 FROM photos WHERE identity = ?", name))

    def photos_of(self, name: str) -> list[str]:
        return self.column("SELECT photo FROM photos WHERE identity = ? ORDER BY rowid", name)

    def sightings(self) -> list[Sighting]:
        """The photos that have a name."""
        return self._sightings("identity IS NOT NULL")

    def all_sightings(self) -> list[Sighting]:
        return self._sightings("true")

    def sighting(self, photo: str) -> Sighting:
        if not (found := self._sightings("photo = ?", photo)):
            raise frame.FrameError(f"{self.file} has no photo '{photo}'")
        return found[0]

    def _sightings(self, condition: str, *parameters: object) -> list[Sighting]:
        query = f"SELECT photo, path, identity, details, exif FROM photos WHERE {condition}"
        return [
            Sighting(photo, path, name, json.loads(details), json.loads(exif))
            for photo, path, name, details, exif in self.rows(
                f"{query} ORDER BY rowid", *parameters
            )
        ]

    def census(self) -> Census:
        counts = "count(identity), count(DISTINCT identity), count(*) - count(identity)"
        return Census(*self.rows(f"SELECT {counts} FROM photos")[0])

    def encounter_rule(self) -> EncounterRule:
        return EncounterRule(**self.setting("encounters", {}))

    def reindex(self) -> None:
        """Bring the columns that follow from the details up to date."""
        with self.transaction():
            sightings = self.all_sightings()
            encounters = find_encounters(sightings, self.encounter_rule())
            derived = {
                (_taken(each), each.side, encounters[each.photo].label, each.photo)
                for each in sightings
            }
            self.write(
                "UPDATE photos SET taken = ?, side = ?, encounter = ? WHERE photo = ?",
                derived - set(self.rows("SELECT taken, side, encounter, photo FROM photos")),
            )

    # What searches have worked out, kept to save time

    def features(self, kind: str, photo: str) -> bytes | None:
        query = "SELECT CAST(arrays AS BLOB) FROM features WHERE kind = ? AND photo = ?"
        return self.value(query, kind, photo)

    def holding(self, kind: str) -> set[str]:
        return set(self.column("SELECT photo FROM features WHERE kind = ?", kind))

    def keep_features(self, contents: Mapping[tuple[str, str], bytes]) -> None:
        """By kind and photo."""
        rows = ((*key, content) for key, content in contents.items())
        self.write("INSERT OR REPLACE INTO features VALUES (?, ?, ?)", rows)

    def mask(self, photo: str) -> bytes | None:
        """A PNG that spans the picture, and is white on the animal."""
        return self.features(MASK, photo)

    def keep_mask(self, photo: str, png: bytes) -> None:
        self.keep_features({(MASK, photo): png})

    # Where each picture came from: the pixels of a file, and a box and a mask in them

    def pixels_of(self, file_digest: str) -> tuple[str, int, int, int] | None:
        query = "SELECT pixels, width, height, orientation FROM files WHERE digest = ?"
        return self._db.execute(query, [file_digest]).fetchone()

    def keep_pixels(self, files: Mapping[str, tuple[str, int, int, int]]) -> None:
        rows = ((digest, *found) for digest, found in files.items())
        self.write("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def sizes_of(self, pixels: Sequence[str]) -> list[tuple[int, int]]:
        query = """
            SELECT width, height FROM files WHERE pixels IN (SELECT value FROM json_each(?))
            GROUP BY pixels"""
        return self.rows(query, json.dumps(pixels))

    def keep_origin(self, photo: str, pixels: str, framing: Framing) -> None:
        statement = "UPDATE photos SET pixels = ?, framing = ? WHERE photo = ?"
        self.write(statement, [(pixels, json.dumps(framing), photo)])

    def animals_in(self, pixels: str) -> list[Framed]:
        query = f"SELECT {FRAMED} FROM photos WHERE pixels = ? ORDER BY rowid"
        return [_framed(*row) for row in self.rows(query, pixels)]

    def without_pixels(self) -> Iterator[tuple[Framed, list[str], int]]:
        """Each with the paths that it has had, and the length of its picture."""
        query = f"""
            SELECT {FRAMED}, (SELECT json_group_array(path) FROM paths WHERE photo = photos.photo),
                (SELECT length(jpeg) FROM pictures WHERE photo = photos.photo)
            FROM photos WHERE pixels IS NULL"""
        for *row, paths, size in self.rows(query):
            yield _framed(*row), json.loads(paths), size

    def add_view(self, photo: str, framing: Framing, jpeg: bytes, mask: bytes | None) -> int | None:
        """Keep another picture of a photo, for a `Sighting` to bring into use."""
        row = (photo, json.dumps(framing), jpeg, mask)
        with self.transaction():
            return self._db.execute("INSERT INTO views VALUES (NULL, ?, ?, ?, ?)", row).lastrowid

    def _swap_views(self, views: Iterable[int | None]) -> None:
        """Each changes places with its photo's picture, so a second swap takes the first back."""
        photos = []
        for view in filter(None, views):
            query = "SELECT photo, framing, jpeg, mask FROM views WHERE view = ?"
            photo, framing, jpeg, mask = self.rows(query, view)[0]
            self._db.execute(
                "UPDATE views SET jpeg = ?, mask = ?, framing ="
                " (SELECT framing FROM photos WHERE photo = views.photo) WHERE view = ?",
                (self.picture(photo), self.mask(photo), view),
            )
            self._db.execute("UPDATE photos SET framing = ? WHERE photo = ?", (framing, photo))
            self._db.execute("UPDATE pictures SET jpeg = ? WHERE photo = ?", (jpeg, photo))
            self._db.execute("DELETE FROM features WHERE kind = ? AND photo = ?", (MASK, photo))
            if mask:
                self.keep_mask(photo, mask)
            photos.append(photo)
        if photos:
            self._forget_pictures(photos)

    def _forget_pictures(self, photos: list[str]) -> None:
        """Drop all that was worked out from them. The next search works it out again."""
        these = "IN (SELECT value FROM json_each(:photos))"
        for statement in (
            f"DELETE FROM features WHERE photo {these} AND kind != '{MASK}'",
            f"DELETE FROM embeddings WHERE photo {these}",
            f"UPDATE candidates SET pairs = '[]' WHERE photo {these} OR other {these}",
            "DELETE FROM features WHERE photo = '' AND kind LIKE 'trials %'",
        ):
            self._db.execute(statement, {"photos": json.dumps(photos)})

    # Every change of a record, as an action that can be undone and redone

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
            action = self._new_action(summary)
            self._apply(action, [(s.photo, s.identity, *_encoded(s), s.view) for s in changed])
            if described:
                self.reindex()
        return Action(action, len(changed))

    def describe_waiting(self, sightings: Collection[Sighting]) -> None:
        """Replace the details and pictures of photos that are no records yet."""
        with self.transaction():
            self.write(
                "UPDATE photos SET details = ?, exif = ? WHERE photo = ?",
                ((*_encoded(each), each.photo) for each in sightings),
            )
            self._swap_views(each.view for each in sightings)

    def _new_action(self, summary: str) -> int | None:
        statement = "INSERT INTO actions (time, summary) VALUES (datetime('now'), ?)"
        return self._db.execute(statement, [legible(summary)]).lastrowid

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
            for was, now in effects["recipes"]:
                self._swap_recipe(now, was)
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
            if self._redescribed(number):
                self.reindex()
        return Undone(number, time, summary, len(effects["records"]))

    def _grounds(self, records: list, renames: list, decisions: list, recipes: list) -> str:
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
            [self.setting("recipe") for _ in recipes],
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

    # What the latest search said of each photo, and the catalogue as a review reads it

    def keep_proposals(self, answers: Iterable["Answer"]) -> None:
        """In place of any earlier ones for these photos. A proposal is no record."""
        with self.transaction():
            for sighting, candidates, verdict, group in answers:
                photo, score = sighting.photo, candidates[0].score if candidates else None
                self._db.execute("DELETE FROM proposals WHERE photo = ?", [photo])
                self.write(
                    "INSERT INTO proposals VALUES (?, ?, ?, ?)", [(photo, verdict, group, score)]
                )
                rows = (
                    (photo, rank, each.photo, each.score, each.points, _as_text(each.matches))
                    for rank, each in enumerate(candidates, start=1)
                )
                self.write("INSERT INTO candidates VALUES (?, ?, ?, ?, ?, ?)", rows)

    def candidates(self, photo: str) -> list[tuple[str, float, int, str]]:
        query = "SELECT other, score, points, pairs FROM candidates WHERE photo = ? ORDER BY rank"
        return self.rows(query, photo)

    def cards(self) -> list[tuple]:
        """Each photo's key, path, `state`, time, side, verdict, group, first candidate, and any
        encounter that is more than its day."""
        query = f"""
            SELECT photo, path, {STATE}, taken, side, verdict, grp,
                (SELECT other FROM candidates WHERE candidates.photo = photos.photo ORDER BY rank),
                nullif(encounter, 'day ' || coalesce(taken, ''))
            FROM photos LEFT JOIN proposals USING (photo) ORDER BY photos.rowid"""
        return self.rows(query)

    def stamp(self) -> str:
        """Differs after any change of the cards."""
        parts = (
            "SELECT count(*), total(action) FROM actions",
            # A restored backup can reach the same numbers by other actions.
            f"SELECT group_concat(quote({STATE})) FROM photos",
            "SELECT count(DISTINCT grp), total(score), total(length(verdict)) FROM proposals",
            "SELECT seq FROM sqlite_sequence ORDER BY name",
        )
        return sha256(repr([self.rows(each) for each in parts]).encode()).hexdigest()


@contextmanager
def open_store(
    file: str | Path, *, create: bool = False, wait: float = migrations.LOCK_WAIT_SECONDS
) -> Iterator[Store]:
    """`wait` is how many seconds to wait for another command's transaction."""
    file, latest, kept = Path(file), migrations.FORMAT_VERSION, None
    with migrations.connected(file, create, wait) as connection, ExitStack() as held:
        writable = os.access(file, os.W_OK)
        old = migrations.format_of(file, connection, create) < latest
        if old and not writable:  # An old catalogue that may not be changed is read through a copy.
            copy = held.enter_context(closing(sqlite3.connect("", isolation_level=None)))
            connection.backup(copy)
            connection = copy
        connection.execute("PRAGMA foreign_keys = ON")
        store = Store(file, connection)
        if old:
            with store.transaction():  # Another command may have got there first.
                if (version := migrations.format_of(file, connection, create)) < latest:
                    kept = migrations.upgrade(file, connection, version, keep_old=writable)
                    store.reindex()
        if kept:
            frame.note(
                f"Upgraded {file} to catalogue format {latest}, which older releases cannot read."
                f" The old file is kept as {kept}."
            )
        if not writable:
            connection.execute("PRAGMA query_only = ON")
        yield store


def _encoded(sighting: Sighting) -> tuple[str, str]:
    return json.dumps(sighting.details), json.dumps(dict(sighting.exif))


def _taken(sighting: Sighting) -> str | None:
    return str(time) if (time := sighting.time) else sighting.facts.get("date")


def _framed(photo: str, name: str | None, framing: str | None, details: str, were: str) -> Framed:
    held, former, shown = Framing(*json.loads(framing or "[]")), json.loads(were), None
    with suppress(ValueError):
        shown = Box.parse(json.loads(details).get("bbox", ""))
    held = held._replace(extent=tuple(held.extent))
    return Framed(photo, name, held, shown, set(filter(None, former)), bool(name or former))


def _as_text(matches: np.ndarray) -> str:
    return json.dumps(np.asarray(matches, float).round(3).tolist(), separators=(",", ":"))
