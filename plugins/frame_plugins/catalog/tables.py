"""The catalogue as tables: every sighting, and a capture history for mark-recapture."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

import frame
from frame_plugins.catalog.store import Sighting

PERIODS = {"year": r"\d{4}", "month": r"\d{4}-\d\d", "day": r"\d{4}-\d\d-\d\d"}


def with_details(cells: dict[str, Any], sighting: Sighting) -> dict[str, Any]:
    """A row with the user's own columns after it. One whose name is taken gets a prefix."""
    return cells | {f"given_{c}" if c in cells else c: v for c, v in sighting.details.items()}


def sightings_table(sightings: Sequence[Sighting]) -> pd.DataFrame:
    rows = [
        with_details({"path": each.path, "identity": each.identity, "photo": each.photo}, each)
        for each in sightings
    ]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["path", "identity", "photo"])


def capture_history(sightings: Sequence[Sighting], occasion: str) -> pd.DataFrame:
    """A row for each individual: `ch`, as RMark reads it, and a 0 or 1 for each occasion."""
    occasions = [_occasion(each, occasion) for each in sightings]
    undated = [each.path for each, when in zip(sightings, occasions, strict=True) if not when]
    if len(undated) == len(sightings):
        columns = {column for each in sightings for column in each.details}
        advice = (
            "enrol them again from a table with a `date` column, as YYYY-MM-DD"
            if occasion in PERIODS
            else frame.suggest(occasion, {*PERIODS, *columns})
        )
        raise frame.FrameError(f"--history {occasion}: no photo has one; {advice}")
    if undated:
        frame.note(f"Left out {len(undated):,} photos with no {occasion}, such as {undated[0]}.")
    identities = pd.Series([each.identity for each in sightings], name="identity")
    seen = pd.crosstab(identities, pd.Series(occasions)).clip(upper=1)
    seen = seen[sorted(seen.columns, key=_natural_order)]
    history = pd.DataFrame({"ch": seen.astype(str).agg("".join, axis=1)})
    return history.join(seen.add_prefix(f"{occasion} ")).reset_index()


def _occasion(sighting: Sighting, occasion: str) -> str | None:
    if occasion in PERIODS and (
        date := re.match(PERIODS[occasion], sighting.details.get("date", ""))
    ):
        return date[0]
    return sighting.details.get(occasion)


def _natural_order(text: str) -> list[int | str]:
    """Survey 10 comes after survey 9."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text))]
