"""What was done in the field: where the stations are, and which camera stood at each, and when."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import frame
from frame_wildlife.recapture.times import Span, moment, require_order
from frame_wildlife.tables.cells import plain_name

LARGEST = {True: (90, 180), False: (1e8, 1e8)}


class Position(NamedTuple):
    north: float
    east: float
    in_degrees: bool
    """Latitude and longitude, or else y and x in metres."""

    @property
    def sound(self) -> bool:
        north, east = LARGEST[self.in_degrees]
        return abs(self.north) <= north and abs(self.east) <= east


class Station(NamedTuple):
    name: str
    position: Position | None = None
    usage: tuple[float, ...] = ()
    """Its effort on each occasion, from a file of secr's, which has no dates."""


class Deployment(NamedTuple):
    """One stay of one camera. Dates are as `Span.between` reads them."""

    station: str
    camera: str = ""
    start: str = ""
    end: str = ""
    breakdowns: tuple[tuple[str, str], ...] = ()
    """The first and the last date of each."""
    label: str = ""
    """Its own name, where photos go by that, as in Camtrap DP."""

    @property
    def span(self) -> Span:
        return Span.between(self.start, self.end)


class Fieldwork(NamedTuple):
    stations: tuple[Station, ...] = ()
    deployments: tuple[Deployment, ...] = ()

    @classmethod
    def of(cls, stations: Iterable[Any], deployments: Iterable[Any]) -> Self:
        """From plain lists of their fields, as JSON gives them."""
        return cls(
            tuple(Station(name, at and Position(*at), tuple(used)) for name, at, used in stations),
            tuple(
                Deployment(station, camera, start, end, tuple(map(tuple, breakdowns)), label)
                for station, camera, start, end, breakdowns, label in deployments
            ),
        )

    def updated(self, news: "Fieldwork") -> "Fieldwork":
        """With a later table laid over it, which may correct it or describe the next survey.

        A deployment gives way to one at its station that overlaps it in time.
        """
        stations = {each.name.casefold(): each for each in self.stations}
        for each in news.stations:
            held = stations.get(each.name.casefold(), each)
            stations[each.name.casefold()] = Station(
                held.name, each.position or held.position, each.usage
            )
        fresh = [d._replace(station=stations[d.station.casefold()].name) for d in news.deployments]
        kept = [
            old
            for old in self.deployments
            if not any(new.station == old.station and new.span.overlaps(old.span) for new in fresh)
        ]
        return Fieldwork(tuple(stations.values()), (*kept, *fresh))

    def without(self, name: str) -> "Fieldwork":
        return Fieldwork(
            tuple(each for each in self.stations if each.name != name),
            tuple(each for each in self.deployments if each.station != name),
        )


def typed_station(station: Station, deployments: Iterable[Deployment]) -> Fieldwork:
    """One station as a user typed it, in its tidy form."""
    if not (name := plain_name(station.name)):
        raise frame.FrameError("a station needs a name")
    if station.position and not station.position.sound:
        raise frame.FrameError(f"'{name}': that position is not on the Earth")

    def dated(first: str, last: str) -> tuple[str, str]:
        require_order(first := moment(first, name), last := moment(last, name), name)
        return first, last

    tidy = [
        Deployment(
            name,
            plain_name(each.camera),
            *dated(each.start, each.end),
            tuple(dated(*pair) for pair in each.breakdowns if any(pair)),
            each.label,
        )
        for each in deployments
    ]
    return Fieldwork((station._replace(name=name),), tuple(tidy))
