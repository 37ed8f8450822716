"""Stretches of local time, and their text. No time here has a zone: each is the study's own."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, Self

import pandas as pd

import frame
from frame_wildlife.photos.clock_text import time_of_day
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.tables.cells import dates
from frame_wildlife.tables.problems import ROW, SOURCE, Problems

DAY, SECOND = timedelta(days=1), timedelta(seconds=1)
EVER, FOREVER = datetime.min, datetime.max
_ISO = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d))?)?)?)?")


class Span(NamedTuple):
    """From `start` up to, and not including, `end`."""

    start: datetime = EVER
    end: datetime = FOREVER

    @classmethod
    def of(cls, text: str) -> Self:
        """All of an ISO year, month, day, minute or second. Anything else is a ValueError."""
        if not (found := _ISO.fullmatch(text)):
            raise ValueError(text)
        given = [int(part) for part in found.groups() if part]
        year, month, day, hour, minute, second = [*given, *(1, 1, 1, 0, 0, 0)[len(given) :]]
        start = datetime(year, month, day, hour, minute, second)
        if len(given) < 3:
            years, month = divmod(month + 11 * (len(given) == 1), 12)
            return cls(start, datetime(year + years, month + 1, 1))
        if start.year == FOREVER.year:
            raise ValueError(text)
        return cls(start, start + {3: DAY, 5: 60 * SECOND, 6: SECOND}[len(given)])

    @classmethod
    def between(cls, first: str, last: str) -> Self:
        """Both are included, and "" leaves that end open."""
        return cls(cls.of(first).start if first else EVER, cls.of(last).end if last else FOREVER)

    @property
    def days(self) -> float:
        return max(0.0, (self.end - self.start) / DAY)

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def cut_to(self, other: "Span") -> "Span":
        return Span(max(self.start, other.start), min(self.end, other.end))

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def as_days(self) -> tuple[str, str]:
        """Its first and last."""
        return self.start.date().isoformat(), (self.end - SECOND).date().isoformat()


def united(spans: Iterable[Span], gap: timedelta = timedelta(0)) -> list[Span]:
    """In order, with those joined that are no more than `gap` apart."""
    joined: list[Span] = []
    for each in sorted(span for span in spans if span.days):
        if joined and each.start - joined[-1].end <= gap:
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, each.end))
        else:
            joined.append(each)
    return joined


def around(spans: Sequence[Span]) -> Span:
    return Span(min(each.start for each in spans), max(each.end for each in spans))


def when(sighting: Sighting) -> Span | None:
    """As closely as it is known."""
    try:
        return Span.of(f"{sighting.time or sighting.facts.get('date')}"[:19])
    except ValueError:
        return None


def is_day(text: str) -> bool:
    return len(text) == len("YYYY-MM-DD")


def moment(text: str, what: str) -> str:
    """A date that a user typed, with any time of day, in the form that `Span.of` reads."""
    table = pd.DataFrame({"moment": [text.strip()], SOURCE: what, ROW: 0})
    return moments(table, ["moment"])[0][0]


def moments(table: pd.DataFrame, columns: Sequence[str]) -> list[list[str]]:
    """Those columns as `moment` gives them, with "" for an empty cell.

    They are read together, as one column may show whether the day or the month comes first. A
    column NAME_time gives the time of day for the column NAME.
    """
    parts = [
        table[[SOURCE, ROW]].assign(date=table.get(name, ""), time=table.get(f"{name}_time", ""))
        for name in columns
    ]
    cells, problems = pd.concat(parts, ignore_index=True), Problems()
    try:
        days = dates(cells, None, problems).tolist()
    except frame.FrameError as error:  # Its advice is an option of datasets.
        raise frame.FrameError(f"{str(error).rpartition('; ')[0]}; write YYYY-MM-DD") from error
    for problem in problems:
        raise frame.FrameError(str(problem))

    texts = []
    for day, cell, (_, row) in zip(days, cells["date"], cells.iterrows(), strict=True):
        try:
            clock = time_of_day(f"{cell} {row['time']}") if is_day(day) else None
            texts.append(day if clock is None else f"{day} {clock}".removesuffix(":00"))
            if day:
                Span.of(texts[-1])
        except ValueError as error:
            where = f"{row[SOURCE]}, row {row[ROW]}" if row[ROW] else row[SOURCE]
            given = f"{cell} {row['time']}".strip()
            raise frame.FrameError(
                f"{where}: '{given}' is no date and time; write YYYY-MM-DD hh:mm"
            ) from error
    return [texts[at * len(table) : (at + 1) * len(table)] for at in range(len(columns))]


def require_order(first: str, last: str, where: str) -> None:
    if not Span.between(first, last).days:
        raise frame.FrameError(f"{where}: it ends on {last}, before {first}")


def hour_of(text: str | None) -> timedelta:
    """The time at which a study's days begin, from "12:00", "12" or "noon"."""
    plain = {"noon": "12", "midnight": "0"}.get(text := str(text or 0).strip().lower(), text)
    found = re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::00)?)?", plain)
    if not found:
        raise frame.FrameError(f"--day-starts: '{text}' is no time of day; write it as 12:00")
    return timedelta(hours=int(found[1]), minutes=int(found[2] or 0))
