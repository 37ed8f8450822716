"""The small tables that users give to jobs, as files or as DataFrames."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

import frame
from frame_wildlife.tables.cells import as_text
from frame_wildlife.tables.problems import ROW, SOURCE
from frame_wildlife.tables.reader import Schema, TableReader

UserTable: TypeAlias = str | Path | pd.DataFrame


def read_user_table(
    given: UserTable, schema: Schema, what: str, needs: Sequence[Sequence[str]]
) -> pd.DataFrame:
    """Cells as text. Each list in `needs` has columns of which one must be there."""
    if isinstance(given, pd.DataFrame):
        table = TableReader().adopt(given, schema)
        texts = {name: as_text(table[name]).str.strip() for name in table}
        table = table.assign(**texts, **{SOURCE: what, ROW: table.index + 1})
    else:
        table, what = TableReader().read(Path(given), schema), Path(given).name
    for choices in needs:
        if not any(name in table for name in choices):
            found = ", ".join(name for name in table if name not in (SOURCE, ROW))
            wanted = " or ".join(f"'{name}'" for name in choices)
            raise frame.FrameError(f"{what}: no column {wanted} among {found}; rename yours")
    return table
