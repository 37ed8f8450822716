"""Which photos were taken together. They share a background, and are one piece of evidence."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from scipy.cluster.hierarchy import DisjointSet

import frame
from frame_wildlife.photos.distances import metres_between
from frame_wildlife.photos.sightings import Sighting


class Encounter(NamedTuple):
    label: str
    basis: Literal["given", "timed", "day", "alone"]
    """`given` is the user's column, and `timed` follows the rule. Either may show several
    animals. `day` has a date and no time, so it may be many encounters."""


class Place(NamedTuple):
    position: tuple[float, float] | None
    name: str
    """Its station, or else its camera."""


@dataclass(frozen=True)
class EncounterRule:
    """A photo joins the encounter of any other within `minutes` and `metres` of it.

    Where either has no position, they must come from one station, or with no station from one
    camera. Two cameras that face each other across a trail share encounters, if they have one
    station or their positions are known.
    """

    minutes: float = 5
    metres: float = 200

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value < math.inf:
                raise frame.FrameError(f"--encounter-{name} must be 0 or more, not {value}")

    def __str__(self) -> str:
        return (
            f"photos within {self.minutes:g} minutes and {self.metres:g} m of each other, or of"
            " one station where there is no position"
        )

    def near(self, one: Place, other: Place) -> bool:
        if one.position and other.position:
            return metres_between(one.position, other.position) <= self.metres
        return one.name == other.name


def find_encounters(sightings: Sequence[Sighting], rule: EncounterRule) -> dict[str, Encounter]:
    """The encounter of each photo. A column `encounter` comes before the rule."""
    found: dict[str, Encounter] = {}
    given: dict[str, dict[str, str]] = defaultdict(dict)
    timed = []
    for each in sightings:
        facts = each.facts
        if "encounter" in facts:
            given[facts["encounter"]][each.photo] = facts.get("date", "")
        elif time := each.time:
            place = Place(each.position, each.station or facts.get("camera", ""))
            timed.append((time, each.photo, place))
        elif "date" in facts:
            found[each.photo] = Encounter(f"day {facts['date']}", "day")
        else:
            found[each.photo] = Encounter(each.photo, "alone")

    for label, dates in given.items():
        reused = len(set(dates.values())) > 1  # Each survey may number its encounters from 1.
        for photo, date in dates.items():
            found[photo] = Encounter(f"{label} {date}".strip() if reused else label, "given")
    return found | _chained(sorted(timed), rule)


def _chained(
    timed: Sequence[tuple[datetime, str, Place]], rule: EncounterRule
) -> dict[str, Encounter]:
    together = DisjointSet(range(len(timed)))
    latest: dict[Place, int] = {}
    for row, (time, _, place) in enumerate(timed):
        for other, earlier in list(latest.items()):
            if (time - timed[earlier][0]).total_seconds() > 60 * rule.minutes:
                del latest[other]
            elif rule.near(place, other):
                together.merge(row, earlier)
        latest[place] = row

    found: dict[str, Encounter] = {}
    for rows in together.subsets():
        start, first, _ = timed[min(rows)]
        encounter = Encounter(f"{start:%Y-%m-%d %H:%M} {first[-6:]}", "timed")
        found |= {timed[row][1]: encounter for row in rows}
    return found
