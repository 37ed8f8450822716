"""Dividing a study into occasions: by the calendar, by a list of surveys, or by a column."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

import frame
from frame_wildlife.photos.cards import natural_order
from frame_wildlife.recapture.times import DAY, Span, moments, require_order
from frame_wildlife.tables.problems import ROW, SOURCE
from frame_wildlife.tables.user_tables import UserTable, read_user_table

PERIODS = {"year": len("YYYY"), "month": len("YYYY-MM"), "day": len("YYYY-MM-DD")}
MOST_OCCASIONS = 5000
MOST_NUMBERED = 200
SURVEY_COLUMNS = {
    "survey": ("occasion", "name", "night"),
    "start": ("date", "start_date", "from", "first", "survey_date"),
    "end": ("end_date", "to", "last"),
    "start_time": (),
    "end_time": (),
}

Surveys: TypeAlias = UserTable | Sequence[str]
"""A table of `survey`, `start` and `end`, or dates as `2024-03-01` and `2024-04-01..2024-04-05`."""


class Occasion(NamedTuple):
    name: str
    span: Span | None = None
    """None where its dates are not known."""


class Calendar(NamedTuple):
    """Occasions of a year, a month, or so many days, which begin `day_starts` after midnight."""

    unit: str
    days: int
    day_starts: timedelta

    @classmethod
    def called(cls, by: str, day_starts: timedelta) -> "Calendar | None":
        if by in PERIODS:
            return cls(by, int(by == "day"), day_starts)
        found = re.fullmatch(r"([1-9]\d{0,2}) ?(?:d|days?)", "7d" if by == "week" else by)
        return found and cls("day", int(found[1]), day_starts)

    def over(self, spans: Sequence[Span], culprit: Callable[[], str]) -> list[Occasion]:
        """Those that touch any of the spans, which are in order."""
        occasions: list[Occasion] = []
        for span in spans:
            start = self._start_for(span.start, occasions)
            while start + self.day_starts < span.end:
                name = start.date().isoformat()[: PERIODS[self.unit]]
                end = start + self.days * DAY if self.days else Span.of(name).end
                edges = (start + self.day_starts, end + self.day_starts)
                occasions.append(Occasion(name, Span(*edges)))
                if len(occasions) > MOST_OCCASIONS:
                    raise frame.FrameError(
                        f"that gives over {MOST_OCCASIONS:,} occasions, from {occasions[0].name}"
                        f" ({culprit()}) to {spans[-1].as_days()[1]}; correct that date, or list"
                        " the occasions with --surveys"
                    )
                start = end
        return occasions

    def _start_for(self, time: datetime, earlier: Sequence[Occasion]) -> datetime:
        """The midnight that names the occasion of this time. Weeks go on from the earlier ones."""
        if earlier and earlier[-1].span and time < earlier[-1].span.end:
            return earlier[-1].span.end - self.day_starts
        return Span.of((time - self.day_starts).date().isoformat()[: PERIODS[self.unit]]).start


def of_column(labels: Sequence[str | None]) -> tuple[list[Occasion], bool]:
    """From the first value to the last, and whether those between them could be told."""
    names = sorted({label for label in labels if label}, key=natural_order)
    if all(re.fullmatch(r"0|[1-9][0-9]*", name) for name in names):
        first, last = int(names[0]), int(names[-1])
        if last - first < MOST_NUMBERED:
            return [Occasion(str(number)) for number in range(first, last + 1)], True
    return [Occasion(name) for name in names], False


def read_surveys(surveys: Surveys, dated: bool, day_starts: timedelta) -> list[Occasion]:
    """A survey with no end lasts for its date, or from its time of day for 24 hours."""
    if isinstance(surveys, str) and re.fullmatch(r"\d{4}[-\d.,:T ]*", surveys):
        surveys = [each for each in surveys.split(",") if each.strip()]
    if not isinstance(surveys, str | Path | pd.DataFrame):
        spans = [str(each).partition("..")[::2] for each in surveys]
        surveys = pd.DataFrame(spans, columns=["start", "end"])
    table = read_user_table(
        surveys, SURVEY_COLUMNS, "--surveys", [["start" if dated else "survey"]]
    )
    if not 0 < len(table) <= MOST_OCCASIONS:
        raise frame.FrameError(f"--surveys: list from 1 to {MOST_OCCASIONS:,} surveys")
    names = table["survey"] if "survey" in table else [""] * len(table)
    starts, ends = moments(table, ["start", "end"])
    timed = sorted(Span.of(start).start for start in starts if _is_timed(start))

    occasions = []
    for row, (name, start, end) in enumerate(zip(names, starts, ends, strict=True)):
        require_order(start, end, f"{table[SOURCE][row]}, row {table[ROW][row]}")
        if not start and dated:
            raise frame.FrameError(f"--surveys: '{name}' has no start; give each one")
        span = _span(start, end, timed, day_starts) if start else None
        occasions.append(Occasion(name or start, span))
    if dated:
        occasions.sort(key=lambda each: each.span or Span())
        for one, other in pairwise(occasions):
            if one.span and other.span and one.span.overlaps(other.span):
                raise frame.FrameError(
                    f"--surveys: '{one.name}' and '{other.name}' overlap; give each day to one,"
                    " or add times of day"
                )
    name, count = Counter(each.name for each in occasions).most_common(1)[0]
    if count > 1:
        raise frame.FrameError(f"--surveys: {count} are called '{name}'; give each one row")
    return occasions


def _is_timed(text: str) -> bool:
    return len(text) > PERIODS["day"]


def _span(start: str, end: str, timed_starts: Sequence[datetime], day_starts: timedelta) -> Span:
    first, last = Span.between(start, end or start)
    if not _is_timed(start):
        first += day_starts
    if not _is_timed(end or start):
        last += day_starts
    elif not end:
        last = min([first + DAY, *(each for each in timed_starts if each > first)])
    elif Span.of(end).start in timed_starts:  # One night ends at 12:00, as the next begins.
        last = Span.of(end).start
    return Span(first, last)
