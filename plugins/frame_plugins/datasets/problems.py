"""Recording what is wrong with the rows of a table, by the file and row that each came from."""

from string import Formatter
from typing import Any

import numpy as np
import pandas as pd

import frame

# Columns that every table of samples carries until it is shown to the user. Row 0 means none.
SOURCE = "_source"
ROW = "_row"
# And those of a table of photos.
FILE = "_file"
BOX = "_box"


class Problems(list[frame.Problem]):
    """A `reason` is a template whose fields are columns: "photo '{path}' is missing"."""

    def flag(self, table: pd.DataFrame, where: Any, reason: str, skipped: bool = False) -> None:
        fields = [field for _, field, _, _ in Formatter().parse(reason) if field]
        found = table[list(dict.fromkeys([SOURCE, ROW, *fields]))][np.asarray(where, dtype=bool)]
        for values in zip(*(found[name].tolist() for name in found), strict=True):
            cells = dict(zip(found, values, strict=True))
            text = reason.format_map(cells)
            self.append(frame.Problem(cells[SOURCE], cells[ROW] or None, text, skipped))

    def skip(self, table: pd.DataFrame, where: Any, reason: str) -> pd.DataFrame:
        """The table without the rows `where`, each of which is recorded."""
        where = np.asarray(where, dtype=bool)
        if not where.any():
            return table
        self.flag(table, where, reason, skipped=True)
        return table[~where]

    def skip_faults(self, table: pd.DataFrame, faults: list[str]) -> pd.DataFrame:
        """As `skip`, with a reason of its own for each row, or "" for a sound one."""
        found = [bool(fault) for fault in faults]
        return self.skip(table.assign(_fault=faults), found, "{_fault}").drop(columns="_fault")


def problem_at(origins: pd.DataFrame, row: int, reason: str, skipped: bool = True) -> frame.Problem:
    return frame.Problem(
        origins[SOURCE].iat[row], int(origins[ROW].iat[row]) or None, reason, skipped
    )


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
