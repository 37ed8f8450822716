"""At which station was a photo taken? Folders, tables and cameras each name the place their way."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.distances import METRES_A_DEGREE, apart
from frame_wildlife.recapture.fieldwork import Deployment, Fieldwork, Position, Station
from frame_wildlife.recapture.times import when
from frame_wildlife.tables.cells import name_key, plain_name

LISTED_METRES = 200
"""A photo that names no listed station goes to the nearest within this distance."""
STATION_METRES = 30
"""Photos this near to each other come from one station, though their positions differ."""


def _spellings(name: str) -> list[str]:
    """From the strictest: "ST-01" is also "st01", and a spreadsheet's "st1"."""
    plain = plain_name(name).casefold()
    return [plain, name_key(plain), "#".join(re.findall(r"[1-9]\d*|0(?!\d)|[^\W\d_]+", plain))]


class Placing:
    """The listed stations, and then those that only the photos tell of, as they are met."""

    def __init__(self, fieldwork: Fieldwork) -> None:
        self.listed = {each.name: each for each in fieldwork.stations}
        self.found: dict[str, Station] = {}
        self._names: dict[tuple[int, str], set[str]] = defaultdict(set)
        for name in self.listed:
            for spelling in enumerate(_spellings(name)):
                self._names[spelling].add(name)
        self._stays: dict[str, list[Deployment]] = defaultdict(list)
        for each in fieldwork.deployments:
            for alias in {name_key(each.camera), name_key(each.label)} - {""}:
                self._stays[alias].append(each)
        self._called, self._near = cache(self._listed_as), cache(self._listed_near)
        self._unlisted = cache(self._found_at)

    def station_of(self, sighting: Sighting) -> str | None:
        station, camera = sighting.station or "", sighting.facts.get("camera", "")
        position = Position(*at, True) if (at := sighting.position) else None
        name = (
            self._called(station)
            or self._deployed(station, sighting)
            or self._called(camera)
            or self._deployed(camera, sighting)
            or self._near(position)
            or self._unlisted(station, camera, position)
        )
        if name in self.listed and not self.listed[name].position:  # Its table gave only dates.
            self.listed[name] = self.listed[name]._replace(position=position)
        return name

    def _listed_as(self, typed: str) -> str | None:
        """Of nested folders, such as Spring/North, any one may be the listed name."""
        for part in filter(None, (typed, *reversed(typed.split("/")))):
            for spelling in enumerate(_spellings(part)):
                if spelling[1] and len(names := self._names.get(spelling, ())) == 1:
                    return next(iter(names))
        return None

    def _deployed(self, camera: str, sighting: Sighting) -> str | None:
        """A camera writes its make before its serial number, and may have been moved."""
        if not self._stays or not camera.strip():
            return None
        stays = self._stays.get(name_key(camera)) or self._stays.get(name_key(camera.split()[-1]))
        stations = {each.station for each in stays or ()}
        if stays and len(stations) > 1 and (taken := when(sighting)):
            stations = {each.station for each in stays if each.span.overlaps(taken)}
        return stations.pop() if len(stations) == 1 else None

    def _listed_near(self, position: Position | None) -> str | None:
        return position and _nearest(position, self.listed.values(), LISTED_METRES)

    def _found_at(self, station: str, camera: str, position: Position | None) -> str | None:
        if not station and not position:
            return None
        namesakes = (s for s in self.found.values() if s.name.casefold() == station.casefold())
        held = next(namesakes, None) if station else None
        if held and not (position and held.position):
            self.found[held.name] = held._replace(position=held.position or position)
            return held.name
        if position and held and _nearest(position, [held], LISTED_METRES):
            return held.name
        moved = held or not station  # Its name does not say where it was.
        if position and moved and (near := _nearest(position, self.found.values(), STATION_METRES)):
            return near
        name = station or camera or "trap"
        if name in self.found or name in self.listed:
            name = f"{name}.{len(self.found) + 1}"
        self.found[name] = Station(name, position)
        return name


def _nearest(position: Position, stations: Iterable[Station], within: float) -> str | None:
    reach = within / METRES_A_DEGREE * 1.1  # Photos from a walk may have thousands of places.
    near = (s for s in stations if s.position and abs(s.position.north - position.north) <= reach)
    metres, name = min(
        ((apart(position, each.position), each.name) for each in near if each.position),
        default=(within + 1, ""),
    )
    return name if metres <= within else None
