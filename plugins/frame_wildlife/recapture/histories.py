"""Capture histories for mark-recapture. An occasion on which nothing was seen is evidence too."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

import frame
from frame_wildlife.photos.sightings import Side, Sighting
from frame_wildlife.recapture.effort import Effort, Trap
from frame_wildlife.recapture.occasions import (
    PERIODS,
    Calendar,
    Occasion,
    Surveys,
    of_column,
    read_surveys,
)
from frame_wildlife.recapture.times import (
    EVER,
    FOREVER,
    Span,
    around,
    is_day,
    moment,
    require_order,
    united,
    when,
)


class Sampling(NamedTuple):
    """What an occasion is, and which photos count."""

    by: str | None = None
    """Year, month, week, day, so many days as "5d", or a column."""
    surveys: Surveys | None = None
    """The occasions themselves, with their dates or as values of the column `by`."""
    side: Side | None = None
    start: str | None = None
    end: str | None = None

    def period(self, day_starts: timedelta) -> Span:
        first, last = moment(self.start or "", "--from"), moment(self.end or "", "--to")
        require_order(first, last, "--from and --to")
        start, end = Span.between(first, last)
        return Span(start + day_starts * is_day(first), end + day_starts * is_day(last))


class Captures(NamedTuple):
    unit: str
    occasions: list[Occasion]
    seen: list[tuple[Sighting, int]]
    """Each sighting, with the index of its occasion."""
    notes: list[str]
    """What was left out or assumed."""

    def table(self) -> pd.DataFrame:
        """A row for each individual: `ch`, as RMark reads it, and a 0 or 1 for each occasion."""
        marks: dict[str | None, list[int]] = defaultdict(lambda: [0] * len(self.occasions))
        for sighting, occasion in self.seen:
            marks[sighting.identity][occasion] = 1
        return pd.DataFrame(
            [
                [name, "".join(map(str, marks[name])), *marks[name]]
                for name in sorted(marks, key=str)
            ],
            columns=["identity", "ch", *(f"{self.unit} {each.name}" for each in self.occasions)],
        )


def find_captures(sightings: Sequence[Sighting], effort: Effort, sampling: Sampling) -> Captures:
    by, surveys, notes = sampling.by, sampling.surveys, []
    if not sightings:
        raise frame.FrameError("no photo has a name yet; name some in the review first")
    if surveys is None and by is None:
        raise frame.FrameError("say what an occasion is, with --history or --surveys")
    calendar = _calendar(by, sightings, effort)
    if surveys is not None and calendar:
        raise frame.FrameError(f"--history {by} and --surveys both give occasions; leave one out")
    if effort.day_starts and by and not calendar:
        raise frame.FrameError(f"--day-starts is for dates, and '{by}' is a column; leave one out")

    period = sampling.period(effort.day_starts)
    if period != Span():
        within = [each for each in sightings if not when(each) or period.holds(_when(each, by))]
        if not any(map(when, within)):
            raise frame.FrameError("no named photo was taken between those dates")
        if len(within) < len(sightings):
            notes.append(f"Left out {len(sightings) - len(within):,} photos of other dates.")
        sightings = within

    listed = None if surveys is None else read_surveys(surveys, by is None, effort.day_starts)
    if calendar:
        occasions = _by_calendar(calendar, sightings, effort, period, notes, str(by))
    elif listed:
        occasions = [each for each in listed if not each.span or each.span.overlaps(period)]
    else:
        occasions = _by_column(str(by), sightings, notes)

    placed = _placed(sightings, occasions, None if calendar else by, by)
    seen = [(each, at) for each, at in placed if at is not None]
    if calendar and effort.dated:
        _require_work([(each, _when(each, by)) for each, at in placed if at is None], effort)
    if not seen:
        raise frame.FrameError(
            "--surveys: no named photo falls in any of them; check their dates"
            if listed
            else "--day-starts: no named photo has a time of day"
        )
    if effort.dated:
        _require_work([(each, occasions[at]) for each, at in seen], effort)
    if left := [each.path for each, at in placed if at is None]:
        lacking = "time of day" if effort.day_starts else by
        reason = "in no survey" if listed else f"with no {lacking}"
        notes.append(f"Left out {len(left):,} photos {reason}, such as {left[0]}.")
    seen = _of_side(seen, sampling.side, notes)
    if empty := len(occasions) - len({at for _, at in seen}):
        advice = " If nobody looked then, list the real ones with --surveys."
        notes.append(
            f"{empty:,} of the {len(occasions):,} occasions from {occasions[0].name} to"
            f" {occasions[-1].name} have no sighting, and are kept."
            + advice
            * (not listed and not effort.dated)
        )
    return Captures(by or "survey", occasions, seen, notes)


def worked(trap: Trap, occasion: Occasion) -> float:
    """In days, or 1 for an occasion whose dates are not known."""
    return trap.days_in(occasion.span) if occasion.span else 1.0


def _calendar(by: str | None, sightings: Sequence[Sighting], effort: Effort) -> Calendar | None:
    """A column of the user's may have such a name, and hold other things than dates."""
    own = {each.details.get(by or "") for each in sightings if by not in PERIODS or not when(each)}
    for cell in filter(None, own):
        if by not in PERIODS or len(cell) != PERIODS[by] or not cell[:4].isdigit():
            return None
    return Calendar.called(by, effort.day_starts) if by else None


def _when(sighting: Sighting, by: str | None) -> Span:
    """With no date, a column `year` stands for one. With neither, it may be of any time."""
    with suppress(ValueError):
        return when(sighting) or Span.of(sighting.details.get(by or "", "") * (by in PERIODS))
    return Span()


def _by_calendar(
    calendar: Calendar,
    sightings: Sequence[Sighting],
    effort: Effort,
    period: Span,
    notes: list[str],
    by: str,
) -> list[Occasion]:
    longest = {"year": 366, "month": 31}.get(calendar.unit, 1)
    dated = {span: each.path for each in sightings if (span := _when(each, by)).days <= longest}
    if not dated:
        raise frame.FrameError(
            f"--history {by}: no photo has one; enrol them again from a table with a `date`"
            " column, as YYYY-MM-DD"
        )
    if effort.dated:
        spans = united(each.cut_to(period) for each in effort.working)
    else:
        # Dates that the user gave say when the cameras were out, where nothing else does.
        first, last = around(list(dated))
        first = first if period.start == EVER else period.start
        spans = [Span(first, last if period.end == FOREVER else period.end)]
    occasions = calendar.over(spans, lambda: dated[min(dated)])
    if breaks := sum(a.span[1] != b.span[0] for a, b in pairwise(occasions) if a.span and b.span):
        notes.append(
            f"No station worked during {breaks:,} pauses between {occasions[0].name} and"
            f" {occasions[-1].name}, which are no occasions."
        )
    traps = effort.traps if effort.dated else {}
    if from_cards := [name for name, trap in traps.items() if trap.dated_by == "cards"]:
        notes.append(
            f"{len(from_cards):,} stations, such as {from_cards[0]}, are taken to have worked from"
            " the first frame of each card to its last; list their true dates if you have them."
        )
    return occasions


def _by_column(by: str, sightings: Sequence[Sighting], notes: list[str]) -> list[Occasion]:
    labels = [each.facts.get(by) for each in sightings]
    if not any(labels):
        columns = {column for each in sightings for column in each.facts}
        advice = frame.suggest(by, {*PERIODS, "week", *columns})
        raise frame.FrameError(f"--history {by}: no photo has one; {advice}")
    occasions, whole = of_column(labels)
    if not whole:
        notes.append(f"Each {by} with a sighting is an occasion; list any others with --surveys.")
    return occasions


def _placed(
    sightings: Sequence[Sighting], occasions: Sequence[Occasion], column: str | None, by: str | None
) -> list[tuple[Sighting, int | None]]:
    """By the `column` if there is one, and else by their dates."""
    if column:
        index = {each.name: at for at, each in enumerate(occasions)}
        return [(each, index.get(each.facts.get(column, ""))) for each in sightings]
    spans = [each.span or Span() for each in occasions]
    starts = [each.start for each in spans]

    def holding(span: Span) -> int | None:
        at = bisect_right(starts, span.start) - 1
        return at if at >= 0 and spans[at].holds(span) else None

    return [(each, holding(_when(each, by))) for each in sightings]


def _require_work(seen: Sequence[tuple[Sighting, Occasion | Span]], effort: Effort) -> None:
    """A capture by a camera that was not working means that a date or a clock is wrong."""
    for each, during in seen:
        occasion = Occasion(during.as_days()[0], during) if isinstance(during, Span) else during
        if (trap := effort.trap_of(each)) and not worked(trap, occasion):
            raise frame.FrameError(
                f"'{trap.station.name}' was not working in {occasion.name}, but took {each.path}"
                " then; correct the station's dates, or shift the camera's clock"
            )


def _of_side(
    seen: list[tuple[Sighting, int]], side: Side | None, notes: list[str]
) -> list[tuple[Sighting, int]]:
    """An animal whose two sides were never linked has two names, unless one side alone counts."""
    if side:
        if not (kept := [pair for pair in seen if pair[0].side == side]):
            raise frame.FrameError(f"--side {side}: no photo has that in a column `side`")
        notes.append(f"Left out {len(seen) - len(kept):,} photos that do not show the {side} side.")
        return kept
    sides: dict[str | None, set] = defaultdict(set)
    for each, _ in seen:
        sides[each.identity] |= {each.side} - {None}
    alone = Counter(shown.pop() for shown in sides.values() if len(shown) == 1)
    if len(alone) == 2:
        notes.append(
            f"{alone['left']:,} individuals are known by their left side alone and"
            f" {alone['right']:,} by their right, so some may be counted twice; --side left counts"
            " one side only."
        )
    return seen
