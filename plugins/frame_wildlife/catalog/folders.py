"""Reading stations and cards from the folders that photos come in, and saying how."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import frame
from frame_wildlife.photos.cards import (
    card_folder,
    folders_of,
    natural_order,
    station_around,
    stations_in,
)
from frame_wildlife.photos.columns import NOT_NAMED
from frame_wildlife.photos.distances import metres_between
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.placing import LISTED_METRES
from frame_wildlife.tables.cells import plain_name
from frame_wildlife.tables.folders import legible

if TYPE_CHECKING:
    from frame_wildlife.catalog.recognition import Listed
    from frame_wildlife.photos.photos import PassedOver, Photos

SHOWN = 12


class Reading:
    """Of the photos at `root`. In an enrolment folders name animals, and otherwise stations.

    `station` is that of them all, where the user has said so. `individuals` are the catalogue's.
    """

    def __init__(
        self, root: Path, enrolling: bool, station: str | None, individuals: set[str]
    ) -> None:
        if station is not None and not plain_name(station):
            raise frame.FrameError("--station needs a name")
        self.root, self.enrolling, self.individuals = root.resolve(), enrolling, individuals
        self.station = station and plain_name(legible(station))
        self._cards: dict[str, str] = {}

    def described(
        self, dataset: "Photos", listed: Mapping[int, "Listed"]
    ) -> tuple[dict[int, "Listed"], list[tuple[Sighting, "PassedOver", str]]]:
        """The rows with their stations, and the frames that were passed over, with their cards."""
        from frame_wildlife.photos.details import passed_sighting

        passed = dataset.passed_over()
        sightings = [*(each.sighting for each in listed.values()), *map(passed_sighting, passed)]
        _note_overruled(sightings, dataset.date_heading)
        if dataset.named_by_folders and not self.enrolling and not self._are_animals(sightings):
            sightings = [each._replace(identity=None) for each in sightings]
        sightings = self._placed(sightings, dataset.from_folders)

        marks = [*(each.pixels for each in listed.values()), *(str(e.capture) for e in passed)]
        pairs = zip(sightings, marks, strict=True)
        for each, mark in sorted(pairs, key=lambda pair: natural_order(pair[0].path)):
            # Cards are put into one drive, or one folder, in turn. Their first frames differ.
            folder = card_folder(each.path)
            key = repr((str(self.root), folder, mark)).encode()
            self._cards.setdefault(folder, sha256(key).hexdigest()[:16])

        rows = zip(listed.items(), sightings, strict=False)
        others = zip(sightings[len(listed) :], passed, strict=True)
        return (
            {row: each._replace(sighting=sighting) for (row, each), sighting in rows},
            [(sighting, each, self.card_of(each.path)) for sighting, each in others],
        )

    def card_of(self, path: str) -> str:
        return self._cards.get(card_folder(path), "")

    def _are_animals(self, sightings: Sequence[Sighting]) -> bool:
        """Folders of a query name animals only if most are the catalogue's, and no clock was on."""
        names = {each.identity for each in sightings if each.identity}
        known = 2 * len(names & self.individuals) > len(names)
        return known and not any(each.time for each in sightings)

    def _placed(self, sightings: list[Sighting], from_folders: bool) -> list[Sighting]:
        if self.station:
            return [e._replace(details=e.details | {"station": self.station}) for e in sightings]
        # A table's folders may mean anything, unless a camera's clock was on.
        unplaced = [e for e in sightings if not e.station and (e.time or from_folders)]
        names = {each.identity for each in sightings if each.identity}
        paths = [self._within(each.path) for each in unplaced]
        stations = stations_in(paths, _spelt_as_folders(names, paths))
        cameras = {each.facts.get("camera") for each in unplaced} - {None}
        one_card = len(cameras) == 1 and not names and any(each.time for each in unplaced)
        if one_card and not any(stations) and self.root.is_dir():
            stations = [legible(station_around(self.root.parts))] * len(unplaced)

        members = defaultdict(list)
        for each, station in zip(unplaced, stations, strict=True):
            members[plain_name(station)].append(each)
        found = {name: own for name, own in members.items() if name and _in_one_place(own)}
        _note_stations({name: len(own) for name, own in found.items()}, len(unplaced))
        of_path = {each.path: name for name, own in found.items() for each in own}
        return [
            each._replace(exif={**each.exif, "station": of_path[each.path]})
            if each.path in of_path and not each.station
            else each
            for each in sightings
        ]

    def _within(self, path: str) -> str:
        """A table may give whole paths, whose start is no station."""
        file = Path(path)
        return file.relative_to(self.root).as_posix() if file.is_relative_to(self.root) else path


def _spelt_as_folders(names: set[str], paths: Sequence[str]) -> set[str]:
    """The folders that are animals', whose names may have been tidied since."""
    folders = {folder.strip() for path in paths for folder in folders_of(path)}
    return {each for each in folders if plain_name(each) in names or NOT_NAMED.fullmatch(each)}


def _in_one_place(sightings: Sequence[Sighting]) -> bool:
    """A receiver strays now and then, but a folder of photos from a walk is no station."""
    places = Counter(each.position for each in sightings if each.position)
    if not places:
        return True
    middle = sorted(places.elements())[places.total() // 2]
    near = (n for place, n in places.items() if metres_between(place, middle) <= LISTED_METRES)
    return sum(near) >= 0.9 * places.total()


def _note_stations(counts: Mapping[str, int], total: int) -> None:
    if counts:
        names = sorted(counts, key=natural_order)
        shown = ", ".join(f"{name} ({counts[name]:,})" for name in names[:SHOWN])
        more = f" and {len(names) - SHOWN:,} more" * (len(names) > SHOWN)
        rest = f" {total - sum(counts.values()):,} photos are at none." * (
            total > sum(counts.values())
        )
        frame.note(
            f"The folders are read as {len(names):,} station{'s' * (len(names) > 1)},"
            f" with these photos: {shown}{more}."
            f"{rest} To read them otherwise, use --station NAME or data.levels=[station]."
        )


def _note_overruled(sightings: Sequence[Sighting], heading: str) -> None:
    def overruled(each: Sighting) -> bool:
        shown = f"{each.exif.get('date', '')} {each.exif.get('time', '')}".strip()
        given = f"{each.time:%Y-%m-%d %H:%M}" if each.time else each.facts.get("date", "")
        return bool(shown) and not shown.startswith(given)

    if found := [each for each in sightings if overruled(each)]:
        first = found[0]
        frame.note(
            f"The column `{heading}` overruled the time in the EXIF data of {len(found):,} photos,"
            f" such as {first.path}: {first.time or first.facts['date']}, and not"
            f" {first.exif['date']} {first.exif['time']}."
        )
