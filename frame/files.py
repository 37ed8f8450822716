"""Writing files that are whole or absent, and tables that a spreadsheet reads as text."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from frame.errors import FrameError

# A cell that a spreadsheet would evaluate. Apostrophes count, so that the guard can be undone.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z"
_NEEDS_GUARD = re.compile(f"(?!{_NUMBER}){_FORMULA}")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has written it whole."""
    scratch = path.with_name(f".partial-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise FrameError(f"cannot write {path}: {error.strerror or error}") from error


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV atomically. Text that would be a formula gets a leading apostrophe."""
    guarded = table.copy(deep=False)
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        guarded[column] = table[column].map(_guard)
    with atomic(path) as scratch:
        guarded.rename(columns=_guard).to_csv(scratch, index=False, lineterminator="\n")


def unguard(cell: str) -> str:
    """A cell as it was before `write_table`."""
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell[1:]) else cell


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_GUARD.match(cell) else cell
