"""When each station worked: by its listed deployments, or else by what its cards show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.recapture.cards import Frame, Run, runs_of
from frame_wildlife.recapture.fieldwork import Deployment, Fieldwork, Station
from frame_wildlife.recapture.placing import Placing
from frame_wildlife.recapture.times import (
    DAY,
    EVER,
    FOREVER,
    SECOND,
    Span,
    around,
    is_day,
    united,
    when,
)

BETWEEN_SEASONS = 60 * DAY
BETWEEN_CARDS = 3 * DAY
"""A station whose next card begins this soon after the last one ends has worked meanwhile."""


class Trap(NamedTuple):
    station: Station
    spells: list[Span]
    """When any of its cameras worked. An end that is not known is open."""
    dated_by: Literal["table", "cards", ""]

    def days_in(self, span: Span) -> float:
        return sum(each.cut_to(span).days for each in self.spells)


class Effort:
    """A study's stations with their frames. Its days begin `day_starts` after midnight."""

    def __init__(
        self, fieldwork: Fieldwork, frames: Sequence[Frame], day_starts: timedelta = timedelta(0)
    ) -> None:
        self.fieldwork, self.frames, self.day_starts = fieldwork, frames, day_starts
        self._placing = Placing(fieldwork)

    def station_of(self, sighting: Sighting) -> str | None:
        return self._placed.get(sighting.photo)

    def trap_of(self, sighting: Sighting) -> Trap | None:
        return self.traps.get(self.station_of(sighting) or "")

    def spells_of(self, trap: Trap) -> list[Span]:
        """With no open end."""
        return united(each.cut_to(span) for each in trap.spells for span in self.working)

    def days_of(self, span: Span) -> tuple[str, str]:
        """The first and the last of the study's days that it touches."""
        return Span(*(edge - self.day_starts for edge in span)).as_days()

    @cached_property
    def runs(self) -> list[Run]:
        return runs_of((each, self.station_of(each.sighting)) for each in self.frames)

    @cached_property
    def traps(self) -> dict[str, Trap]:
        """The listed stations, and then those that the photos alone tell of."""
        deployments, runs, taken = defaultdict(list), defaultdict(list), defaultdict(list)
        for deployment in self.fieldwork.deployments:
            deployments[deployment.station].append(deployment)
        for run in self.runs:
            runs[run.station].append(run)
        for each in self.frames:
            if (at := self.station_of(each.sighting)) and (span := when(each.sighting)):
                taken[at].append(span)

        traps = {}
        for name, station in (self._placing.listed | self._placing.found).items():
            if any(each.start or each.end or each.breakdowns for each in deployments[name]):
                spells = [s for each in deployments[name] for s in self._spells(each, taken[name])]
                traps[name] = Trap(station, united(spells), "table")
            elif any(map(_shows_its_ends, runs[name])):
                spells = [self._whole_days(run.span) for run in runs[name]]
                spells += [span for span in taken[name] if span.days == 1]
                traps[name] = Trap(station, united(spells, BETWEEN_CARDS), "cards")
            else:
                traps[name] = Trap(station, [Span()], "")
        return traps

    @cached_property
    def dated(self) -> bool:
        """Whether anything but the animals says when the cameras worked."""
        possible = self.fieldwork.deployments or any(each.blank for each in self.frames)
        return bool(possible) and any(trap.dated_by for trap in self.traps.values())

    @cached_property
    def working(self) -> list[Span]:
        """When any station worked. An open end reaches as far as the dates that are known."""
        spells = [spell for trap in self.traps.values() for spell in trap.spells]
        known = [Span(each.start, each.start + SECOND) for each in spells if each.start != EVER]
        known += [Span(each.end - SECOND, each.end) for each in spells if each.end != FOREVER]
        if not (known := known + self._evidence):
            return []
        spells = [*spells, *self._evidence] if spells else [Span()]
        return united(each.cut_to(around(known)) for each in spells)

    @cached_property
    def seasons(self) -> list[Span]:
        """The stretches of fieldwork that long pauses part."""
        if not self.working:
            return []
        dated = [spell for trap in self.traps.values() if trap.dated_by for spell in trap.spells]
        dated = [each.cut_to(around(self.working)) for each in dated]
        return united([*dated, *self._evidence], BETWEEN_SEASONS)

    @cached_property
    def _placed(self) -> dict[str, str | None]:
        return {e.sighting.photo: self._placing.station_of(e.sighting) for e in self.frames}

    @cached_property
    def _evidence(self) -> list[Span]:
        """The times of the frames that their stations' dates allow, and of named ones at none."""
        found = []
        for each in self.frames:
            trap, span = self.trap_of(each.sighting), when(each.sighting)
            if span and span.days <= 1 and (trap.days_in(span) if trap else each.sighting.identity):
                found.append(span)
        return found

    def _whole_days(self, span: Span) -> Span:
        return Span(*(edge + self.day_starts for edge in Span.between(*self.days_of(span))))

    def _dated(self, first: str, last: str) -> Span:
        """Cameras are tended by day. So where days begin at noon, a date means its noon."""
        start, end = Span.between(first, last)
        if len(last) > len("YYYY-MM-DD"):  # It ends as that minute begins, such as at midnight.
            end = Span.of(last).start
        if not self.day_starts:
            return Span(start, end)
        if is_day(last):
            end += self.day_starts - DAY * (last != first)
        return Span(start + self.day_starts if is_day(first) else start, end)

    def _spells(self, deployment: Deployment, taken: Sequence[Span]) -> Iterator[Span]:
        whole = self._dated(deployment.start, deployment.end)
        start = whole.start
        for down in united(self._dated(*each) for each in deployment.breakdowns):
            yield Span(start, down.start).cut_to(whole)
            start = down.end
        yield Span(start, whole.end).cut_to(whole)
        # A camera that was set, failed or was mended on some date worked for a part of that date.
        edges = {deployment.start, deployment.end, *sum(deployment.breakdowns, ())}
        days = {edge[:10] for edge in edges if len(edge) >= 10}
        for span in taken:
            if span.days <= 1 and span.as_days()[0] in days:
                yield self._whole_days(span) if span.as_days()[0] in edges else span


def _shows_its_ends(run: Run) -> bool:
    """A card as it came from the camera begins and ends with whoever tended it, or is mostly
    empty. In a folder that holds only animals, the first and last say nothing of the effort."""
    blank = [each.blank for each in run.frames]
    while run.before:
        run = run.before
        blank[:0] = [each.blank for each in run.frames]
    return len(blank) > 1 and ((blank[0] and blank[-1]) or 2 * sum(blank) >= len(blank))
