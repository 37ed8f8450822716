"""A satellite's time series at each site, summed up as a few variables."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

import frame
from frame_wildlife.tables import peek

RECENT_YEARS = 3
AT_ONCE = 50_000
_QUARTER = re.compile(r"\d{4}_[1-4]")
_ID = {"series": ("timeSerieID", "surveyId")}


def seasons(file: Path, band: str, wanted: Collection[str]) -> pd.DataFrame:
    """By id: the band's mean in each quarter of the year, and the `change` of its last years.

    A series ends with its survey, and "eos" fills the rest. A file can hold millions of series.
    """
    head = peek(file, _ID)
    quarters = sorted(filter(_QUARTER.fullmatch, head.names))
    if "series" not in head.names or not quarters:
        raise frame.FrameError(f"{file.name}: expected an id, and columns such as 2000_1")
    try:
        with pd.read_csv(
            file,
            sep=head.delimiter,
            skiprows=head.above + 1,
            names=head.names,
            dtype={"series": str, **dict.fromkeys(quarters, "float32")},
            na_values=["eos"],
            chunksize=AT_ONCE,
        ) as chunks:
            own = (each[each["series"].isin(wanted)].set_index("series") for each in chunks)
            found = pd.concat(_summary(each[quarters]) for each in own)
    except ValueError as error:
        raise frame.FrameError(f"{file.name} is no table of numbers: {error}") from error
    return once_each(found, file).add_prefix(f"{band}_")


def once_each(table: pd.DataFrame, file: Path) -> pd.DataFrame:
    """A row may be repeated, as for each species of its site, but only with the same values."""
    table = table[~table.reset_index().duplicated().to_numpy()]
    if not table.index.is_unique:
        twice = table.index[table.index.duplicated()][0]
        raise frame.FrameError(f"{file.name} has two rows for {twice} that differ; remove one")
    return table


def _summary(series: pd.DataFrame) -> pd.DataFrame:
    quarter = series.columns.str[-1]
    usual = pd.DataFrame({f"q{q}": series.loc[:, quarter == q].mean(axis=1) for q in "1234"})
    departure = series - usual["q" + quarter].to_numpy()
    to_the_end = series.notna().iloc[:, ::-1].cumsum(axis=1).iloc[:, ::-1]
    return usual.assign(change=departure.where(to_the_end <= 4 * RECENT_YEARS).mean(axis=1))
