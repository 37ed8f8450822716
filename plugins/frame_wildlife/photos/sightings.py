"""One animal in one photo, with what a table and a camera say of it."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from itertools import starmap
from types import MappingProxyType
from typing import Literal, NamedTuple

Side = Literal["left", "right"]

SIDE_COLUMNS = ("side", "flank", "viewpoint", "orientation")
_SHARED = ("date", "time", "latitude", "longitude", "camera", "station", "encounter")


def side_in(column: str, cell: str) -> Side | None:
    if column.lower() in SIDE_COLUMNS:
        text = cell.lower()
        left, right = ("left" in text or text == "l"), ("right" in text or text == "r")
        if left != right:
            return "left" if left else "right"
    return None


class Sighting(NamedTuple):
    photo: str
    """Its key, for good: a digest of the file and the box with which it first came."""
    path: str
    identity: str | None
    details: dict[str, str]
    """The other columns of the user's table."""
    exif: Mapping[str, str] = MappingProxyType({})
    """What the camera wrote, and the station that its folder names. It is kept apart, so that it
    never overrules a table."""
    view: int | None = None
    """A picture from `Store.add_view`, which is to replace its own."""

    def beside(self, photo: str) -> "Sighting":
        """Another animal in this photo, which shares its time and place."""
        details = {column: cell for column, cell in self.details.items() if column in _SHARED}
        return Sighting(photo, self.path, None, details, self.exif)

    @property
    def facts(self) -> dict[str, str]:
        """The details, and what the camera wrote where they say nothing."""
        written = dict(self.exif)
        if self.details.get("date", written.get("date")) != written.get("date"):
            written.pop("time", None)  # The camera's clock was wrong.
        return self.details | {key: v for key, v in written.items() if key not in self.details}

    @property
    def station(self) -> str | None:
        """Where the camera stood. A table may name that in its column `camera`."""
        camera = self.details.get("camera")
        named = camera if camera != self.exif.get("camera") else None
        return self.details.get("station") or named or self.exif.get("station")

    @property
    def side(self) -> Side | None:
        return next(filter(None, starmap(side_in, self.details.items())), None)

    @property
    def time(self) -> datetime | None:
        """By the local clock, where both the day and the time of day are known."""
        facts = self.facts
        with suppress(KeyError, ValueError):
            return datetime.fromisoformat(f"{facts['date']}T{facts['time']}").replace(tzinfo=None)
        return None

    @property
    def position(self) -> tuple[float, float] | None:
        """Latitude and longitude."""
        facts = self.facts
        with suppress(KeyError, ValueError):
            latitude, longitude = float(facts["latitude"]), float(facts["longitude"])
            if abs(latitude) <= 90 and abs(longitude) <= 180:
                return latitude, longitude
        return None
