"""Capture histories for mark-recapture. An occasion on which nothing was seen is evidence too."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

import frame
from frame_wildlife.photos.sightings import Side, Sighting
from frame_wildlife.tables.user_tables import UserTable, periods, read_user_table

PERIODS = {"year": (r"\d{4}", "Y"), "month": (r"\d{4}-\d\d", "M"), "day": (r"\d{4}-\d\d-\d\d", "D")}
MOST_OCCASIONS = 5000
MOST_NUMBERED = 200
SURVEY_COLUMNS = {
    "survey": ("occasion", "name"),
    "start": ("date", "start_date", "from", "first", "survey_date"),
    "end": ("end_date", "to", "last"),
}

Surveys: TypeAlias = UserTable | Sequence[str]
"""A table of `survey`, `start` and `end`, or dates as `2024-03-01` and `2024-04-01..2024-04-05`."""


class Occasion(NamedTuple):
    name: str
    start: str = ""
    end: str = ""
    """ISO days, months or years, and both inside the occasion. Empty where they are not known."""

    def holds(self, date: str) -> bool:
        precise = len(date) >= max(len(self.start), len(self.end))
        return precise and self.start <= date and date[: len(self.end)] <= self.end


class Captures(NamedTuple):
    unit: str
    occasions: list[Occasion]
    seen: list[tuple[Sighting, int]]
    """Each sighting, with the index of its occasion."""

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


def find_captures(
    sightings: Sequence[Sighting], by: str | None, surveys: Surveys | None, side: Side | None
) -> Captures:
    """`by` is year, month, day or a column. `surveys` lists the occasions in its place."""
    if not sightings:
        raise frame.FrameError("no photo has a name yet; use `frame review` or `frame confirm`")
    if surveys is None and by is None:
        raise frame.FrameError("say what an occasion is, with --history or --surveys")
    if surveys is not None and by in PERIODS:
        raise frame.FrameError(f"--history {by} and --surveys both give occasions; leave one out")

    listed = None if surveys is None else _read_surveys(surveys, dated=by is None)
    if by is None and listed:
        dates = [each.facts.get("date", "") for each in sightings]
        within = {
            date: next((o.name for o in listed if o.holds(date)), None) for date in set(dates)
        }
        labels, occasions = [within[date] for date in dates], listed
    else:
        labels = [_label(each, str(by)) for each in sightings]
        if not any(labels):
            raise _none_has(str(by), sightings)
        occasions = listed or _all_between(str(by), labels, sightings)

    index = {each.name: at for at, each in enumerate(occasions)}
    placed = [(each, index.get(label or "")) for each, label in zip(sightings, labels, strict=True)]
    seen = [(each, at) for each, at in placed if at is not None]
    if not seen:
        raise frame.FrameError("--surveys: no named photo falls in any of them; check their dates")
    if left := [each.path for each, at in placed if at is None]:
        reason = "in no survey" if listed else f"with no {by}"
        frame.note(f"Left out {len(left):,} photos {reason}, such as {left[0]}.")
    seen = _of_side(seen, side)
    if empty := len(occasions) - len({at for _, at in seen}):
        advice = "" if listed else " If nobody looked then, list the real ones with --surveys."
        frame.note(
            f"{empty:,} of the {len(occasions):,} occasions from {occasions[0].name} to"
            f" {occasions[-1].name} have no sighting, and are kept.{advice}"
        )
    return Captures(by or "survey", occasions, seen)


def _label(sighting: Sighting, by: str) -> str | None:
    facts = sighting.facts
    if by in PERIODS and (date := re.match(PERIODS[by][0], facts.get("date", ""))):
        return date[0]
    return facts.get(by)


def _none_has(by: str, sightings: Sequence[Sighting]) -> frame.FrameError:
    columns = {column for each in sightings for column in each.facts}
    advice = (
        "enrol them again from a table with a `date` column, as YYYY-MM-DD"
        if by in PERIODS
        else frame.suggest(by, {*PERIODS, *columns})
    )
    return frame.FrameError(f"--history {by}: no photo has one; {advice}")


def _all_between(
    by: str, labels: Sequence[str | None], sightings: Sequence[Sighting]
) -> list[Occasion]:
    """From the first occasion with a sighting to the last, where those between can be told."""
    names = sorted({label for label in labels if label}, key=_natural_order)
    first, last = names[0], names[-1]
    if by in PERIODS and all(re.fullmatch(PERIODS[by][0], name) for name in names):
        start, end = (pd.Period(name, PERIODS[by][1]) for name in (first, last))
        if (end - start).n >= MOST_OCCASIONS:
            raise frame.FrameError(
                f"--history {by} gives over {MOST_OCCASIONS:,} occasions, from {first}"
                f" ({sightings[labels.index(first)].path}) to {last}; correct that date, or list"
                " the occasions with --surveys"
            )
        return [Occasion(name, name, name) for name in map(str, pd.period_range(start, end))]
    if all(re.fullmatch(r"0|[1-9][0-9]*", name) for name in names) and (
        int(last) - int(first) < MOST_NUMBERED
    ):
        return [Occasion(str(number)) for number in range(int(first), int(last) + 1)]
    frame.note(f"Each {by} with a sighting is an occasion; list any others with --surveys.")
    return [Occasion(name) for name in names]


def _natural_order(text: str) -> list[int | str]:
    """Survey 10 comes after survey 9."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text))]


def _read_surveys(surveys: Surveys, dated: bool) -> list[Occasion]:
    if isinstance(surveys, str) and re.fullmatch(r"\d{4}[-\d., ]*", surveys):
        surveys = [each for each in surveys.split(",") if each.strip()]
    if not isinstance(surveys, str | Path | pd.DataFrame):
        spans = [str(each).partition("..")[::2] for each in surveys]
        surveys = pd.DataFrame(spans, columns=["start", "end"])
    table = read_user_table(
        surveys, SURVEY_COLUMNS, "--surveys", [["start" if dated else "survey"]]
    )
    names = table["survey"] if "survey" in table else [""] * len(table)
    occasions = [
        Occasion(name or start, start, end or start)
        for name, (start, end) in zip(names, periods(table), strict=True)
    ]
    if not 0 < len(occasions) <= MOST_OCCASIONS:
        raise frame.FrameError(f"--surveys: list from 1 to {MOST_OCCASIONS:,} surveys")
    if dated:
        occasions.sort(key=lambda each: each.start)
        if not occasions[0].start:
            raise frame.FrameError(f"--surveys: '{occasions[0].name}' has no start; give each one")
        for one, other in pairwise(occasions):
            if other.start[: len(one.end)] <= one.end:
                raise frame.FrameError(
                    f"--surveys: '{one.name}' and '{other.name}' overlap; give each day to one"
                )
    name, count = Counter(each.name for each in occasions).most_common(1)[0]
    if count > 1:
        raise frame.FrameError(f"--surveys: {count} are called '{name}'; give each one row")
    return occasions


def _of_side(seen: list[tuple[Sighting, int]], side: Side | None) -> list[tuple[Sighting, int]]:
    """An animal whose two sides were never linked has two names, unless one side alone counts."""
    if side:
        if not (kept := [pair for pair in seen if pair[0].side == side]):
            raise frame.FrameError(f"--side {side}: no photo has that in a column `side`")
        frame.note(f"Left out {len(seen) - len(kept):,} photos that do not show the {side} side.")
        return kept
    sides: dict[str | None, set] = defaultdict(set)
    for each, _ in seen:
        sides[each.identity] |= {each.side} - {None}
    alone = Counter(shown.pop() for shown in sides.values() if len(shown) == 1)
    if len(alone) == 2:
        frame.note(
            f"{alone['left']:,} individuals are known by their left side alone and"
            f" {alone['right']:,} by their right, so some may be counted twice; --side left counts"
            " one side only."
        )
    return seen
