"""Recording what is wrong with the rows of a table, by the file and row that each came from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from string import Formatter
from typing import Any

import numpy as np
import pandas as pd

import frame
from frame_wildlife.tables.folders import legible

# Columns that every table of samples carries until it is shown to the user. Row 0 means none.
SOURCE = "_source"
ROW = "_row"


class Problems(list[frame.Problem]):
    """A `reason` is a template whose fields are columns: "photo '{path}' is missing".

    A row is named by the file and row that `TableReader` read it from, or else by its `path`.
    """

    def __init__(self, problems: Iterable[frame.Problem] = ()) -> None:
        super().__init__(problems)
        self.tally: Counter[str] = Counter()
        """How many rows were skipped, by the reason without its cells and its advice."""

    def flag(self, table: pd.DataFrame, where: Any, reason: str) -> None:
        """Record the rows `where` as worth a look."""
        self.extend(_described(table, where, reason, skipped=False))

    def skip(
        self, table: pd.DataFrame, where: Any, reason: str, filtered: bool = False
    ) -> pd.DataFrame:
        """The table without the rows `where`, which are damaged, or else `filtered` on purpose."""
        where = np.asarray(where, dtype=bool)
        if not where.any():
            return table
        found = _described(table, where, reason, skipped=True)
        self.extend(problem._replace(filtered=filtered) for problem in found)
        self.tally[_in_general(reason)] += int(where.sum())
        return table[~where]

    def skip_faults(self, table: pd.DataFrame, faults: list[str]) -> pd.DataFrame:
        """As `skip`, with a reason of its own for each row, or "" for a sound one."""
        found = [bool(fault) for fault in faults]
        return self.skip(table.assign(_fault=faults), found, "{_fault}").drop(columns="_fault")


def _in_general(reason: str) -> str:
    parts = Formatter().parse(reason.partition("; ")[0])
    text = "".join(words + "…" * bool(field) for words, field, _, _ in parts)
    return "unusable" if text == "…" else re.sub(r" \(…\)", "", text)


def with_origins(table: pd.DataFrame) -> pd.DataFrame:
    """With `SOURCE` and `ROW` in every row, whether or not it came from a table."""
    if SOURCE in table and ROW in table and table[ROW].notna().all():
        return table
    names = table["path"].map(lambda path: legible(str(path)))
    rows = table[ROW].fillna(0).astype(int) if ROW in table else 0
    return table.assign(**{SOURCE: table.get(SOURCE, names).fillna(names), ROW: rows})


def _described(
    table: pd.DataFrame, where: Any, reason: str, skipped: bool
) -> Iterator[frame.Problem]:
    fields = [field for _, field, _, _ in Formatter().parse(reason) if field]
    wanted = list(dict.fromkeys([SOURCE, ROW, *fields]))
    found = with_origins(table)[wanted][np.asarray(where, dtype=bool)]
    for values in zip(*(found[name].tolist() for name in found), strict=True):
        cells = dict(zip(found, values, strict=True))
        yield frame.Problem(cells[SOURCE], cells[ROW] or None, reason.format_map(cells), skipped)


def problem_at(origins: pd.DataFrame, row: int, reason: str) -> frame.Problem:
    return frame.Problem(origins[SOURCE].iat[row], int(origins[ROW].iat[row]) or None, reason)


def place(table: pd.DataFrame, where: Any) -> str:
    """The file and row of the first row `where`, to begin an error with."""
    first = table[np.asarray(where, dtype=bool)].iloc[0]
    return f"{first[SOURCE]}, row {first[ROW]}" if first[ROW] else str(first[SOURCE])


def literal(text: object) -> str:
    """Text to put into a `reason`, whatever braces it holds."""
    return str(text).replace("{", "{{").replace("}", "}}")


def visible(table: pd.DataFrame, first: list[str]) -> pd.DataFrame:
    """The columns that the user should see, beginning with `first`."""
    others = [name for name in table if name not in first and not name.startswith("_")]
    return table[[*first, *others]].reset_index(drop=True)
