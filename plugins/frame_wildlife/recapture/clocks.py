"""Finding the cards whose clocks were wrong, and saying by how much to shift them."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import frame
from frame_wildlife.recapture.cards import Run
from frame_wildlife.recapture.effort import Effort
from frame_wildlife.recapture.times import DAY, EVER, FOREVER, SECOND, Span, around

EARLIEST_YEAR = 1995
ALONE = 150 * DAY
"""A card is out of its time if no other station's is this near, while those are near each other."""
_UNITS = {"d": DAY, "h": DAY / 24, "m": 60 * SECOND, "s": SECOND}


class Doubt(NamedTuple):
    run: Run
    reason: str
    guess: datetime | None
    """When its first frame may really have been taken. Only the field notes can tell."""

    def __str__(self) -> str:
        first, last = self.run.span.as_days()
        return (
            f"The clock of {len(self.run.frames):,} frames at {self.run.station or 'no station'},"
            f" from {self.run.frames[0].sighting.path} on, ran from {first} to {last}, and"
            f" {self.reason}."
        )


def doubts(effort: Effort) -> list[Doubt]:
    """Only cameras at stations are doubted, since other photos come from any time."""
    listed = {each.name for each in effort.fieldwork.stations}
    if not listed and not any(each.sighting.station for each in effort.frames):
        return []
    named = (run for run in effort.runs if run.station in listed or run.frames[0].sighting.station)
    placed = [run for run in named if run.station]
    return [found for run in placed if (found := next(_doubts(run, placed, effort), None))]


def shift_of(text: str) -> timedelta:
    """From text such as "+1h", "-12h" or "366d 30m"."""
    found = re.fullmatch(r"([+-]?)((?:\s*\d{1,6}\s*[dhms])+)", text.strip().lower())
    if not found:
        raise frame.FrameError(
            f"'{text}' is no shift; write days, hours, minutes or seconds, as in +366d or -1h30m"
        )
    parts = re.findall(r"(\d+)\s*(\w)", found[2])
    size = sum((int(count) * _UNITS[unit] for count, unit in parts), timedelta(0))
    return -size if found[1] == "-" else size


def _doubts(run: Run, runs: Sequence[Run], effort: Effort) -> Iterator[Doubt]:
    """The surest first."""
    trap, first, before = effort.traps[str(run.station)], run.times[0], run.before
    stays = [each.span for each in effort.fieldwork.deployments if each.station == run.station]
    fell = before is not None and run.span.end <= before.span.start
    follows = before.span.end + 59 * SECOND if before and fell else None

    if trap.dated_by == "table":
        outside = sum(not trap.days_in(Span(time, time + SECOND)) for time in run.times)
        if outside:
            which = "that lies" if outside == len(run.times) else f"{outside:,} of them lie"
            reason = f"{which} outside the dates on which the station worked"
            yield Doubt(run, reason, follows or _into(run, stays))
            return
        if not before or not before.span.overlaps(run.span):
            return  # The field notes bear it out.
    sighting = run.frames[0].sighting
    if sighting.facts.get("date") != sighting.exif.get("date"):
        return  # Someone has given it that date.
    # A few files may be named in any order.
    if before and first < before.times[-1] - (0 * DAY if len(before.frames) > 2 else ALONE):
        reason = f"had jumped back from {before.times[-1]:%Y-%m-%d}, as after a loss of power"
        yield Doubt(run, reason, before.span.end + 59 * SECOND)
    if first.year < EARLIEST_YEAR or run.span.start > datetime.now() + 2 * DAY:
        yield Doubt(run, "no trail camera was out then", None)
    if (usual := _usual_time(run, runs)) is not None:
        yield Doubt(run, "no other station was working then", _into(run, [usual]))


def _usual_time(run: Run, runs: Sequence[Run]) -> Span | None:
    """That of most other cards, if this one lies far from every other station's."""
    others = [each for each in runs if each.station != run.station]
    reach = Span(max(run.span.start, EVER + ALONE) - ALONE, run.span.end + ALONE)
    if not others or any(reach.overlaps(each.span) for each in others):
        return None
    middle = sorted(others, key=lambda each: each.span.start)[len(others) // 2].span
    together = [each for each in others if abs(each.span.start - middle.start) < ALONE]
    from_the_factory = (run.span.start.month, run.span.start.day) <= (1, 3)
    if len({each.station for each in together}) > 1 or from_the_factory:
        return around([each.span for each in together])
    return None


def _into(run: Run, stays: Sequence[Span]) -> datetime | None:
    """A wrong year, if another fits, or else a clock that was not set when the camera was."""
    first = run.times[0]
    for stay in stays:
        if stay.start != EVER and stay.end != FOREVER and (first.month, first.day) != (2, 29):
            for year in range(stay.start.year, stay.end.year + 1):
                shift = first.replace(year=year) - first
                moved = Span(run.span.start + shift, run.span.end + shift)
                if shift and stay.holds(moved) and (first.month, first.day) != (1, 1):
                    return first + shift
    starts = [each.start for each in stays if each.start != EVER]
    if not starts or any(each.overlaps(run.span) for each in stays):
        return None
    return starts[-1] if starts[-1].hour else starts[-1] + DAY / 2
