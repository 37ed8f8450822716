"""The photos as records: their names and details, and the stations at which they were taken."""

import json
from collections.abc import Collection
from typing import NamedTuple

import frame
from frame_wildlife.catalog.store.pictures import Pictures, Pile, encoded
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.cards import Frame
from frame_wildlife.recapture.fieldwork import Fieldwork
from frame_wildlife.search.encounters import EncounterRule, find_encounters

# A photo that someone has decided on, and that has no name, was set aside.
STATE = """
    coalesce(identity, (SELECT '' FROM changes WHERE changes.photo = p.photo AND decides))"""


class Census(NamedTuple):
    photos: int
    """Those that have a name."""
    individuals: int
    waiting: int
    """The photos that have none."""


class Records(Pictures):
    def identities(self) -> dict[str, str | None]:
        """The name of every photo, or None for one that waits for a decision."""
        return dict(self.rows("SELECT photo, identity FROM animals"))

    def state(self, photo: str) -> str | None:
        """Its name, or "" if it is set aside, or None if it waits for a decision."""
        return self.value(f"SELECT {STATE} FROM photos p WHERE photo = ?", photo)

    def states(self) -> dict[str, str | None]:
        return dict(self.rows(f"SELECT photo, {STATE} FROM animals p"))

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
        return self._sightings("pile = ''")

    def piles(self) -> dict[str, Pile]:
        """Of the photos that are not among the animals."""
        found = self.rows("SELECT photo, pile FROM photos WHERE pile != ''")
        return {photo: Pile(pile) for photo, pile in found}

    def frames(self) -> list[Frame]:
        """All that the cameras took. A removed one may be another study's, and is left out."""
        kept = f"pile IN ('', '{Pile.EMPTY}', '{Pile.OTHER}')"
        with self.transaction(writing=False):
            rows = self.rows(f"SELECT card, pile != '' FROM photos WHERE {kept} ORDER BY rowid")
            pairs = zip(self._sightings(kept), rows, strict=True)
        return [Frame(each, card, bool(blank)) for each, (card, blank) in pairs]

    def removed(self) -> list[Sighting]:
        return self._sightings(f"pile = '{Pile.REMOVED}'")

    def with_history(self) -> set[str]:
        """Those that someone has named, set aside or mended, which no search may change."""
        return set(self.column("SELECT photo FROM changes"))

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
        return Census(*self.rows(f"SELECT {counts} FROM animals")[0])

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
                derived - set(self.rows("SELECT taken, side, encounter, photo FROM animals")),
            )

    def describe_waiting(self, sightings: Collection[Sighting]) -> None:
        """Replace the details and pictures of photos that are no records yet."""
        with self.transaction():
            self.write(
                "UPDATE photos SET details = ?, exif = ? WHERE photo = ?",
                ((*encoded(each), each.photo) for each in sightings),
            )
            self._swap_views(each.view for each in sightings)

    # Stations and deployments

    def fieldwork(self) -> Fieldwork:
        stations = "SELECT name, north, east, in_degrees, usage FROM stations ORDER BY rowid"
        deployments = """
            SELECT station, camera, start, end, breakdowns, label FROM deployments ORDER BY rowid"""
        return Fieldwork.of(
            (
                (name, None if north is None else (north, east, bool(degrees)), json.loads(usage))
                for name, north, east, degrees, usage in self.rows(stations)
            ),
            ((*row, json.loads(down), label) for *row, down, label in self.rows(deployments)),
        )

    def _replace_fieldwork(self, fieldwork: Fieldwork) -> None:
        self._db.execute("DELETE FROM deployments")
        self._db.execute("DELETE FROM stations")
        self.write(
            "INSERT INTO stations VALUES (?, ?, ?, ?, ?)",
            (
                (name, *(at or [None] * 3), json.dumps(used))
                for name, at, used in fieldwork.stations
            ),
        )
        self.write(
            "INSERT INTO deployments VALUES (?, ?, ?, ?, ?, ?)",
            ((*row, json.dumps(down), label) for *row, down, label in fieldwork.deployments),
        )


def _taken(sighting: Sighting) -> str | None:
    return str(time) if (time := sighting.time) else sighting.facts.get("date")
