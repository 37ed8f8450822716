"""Numbers, dates and categories from the text of a column, with no silent guess."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePath
from typing import Literal

import numpy as np
import pandas as pd
from dateutil import parser as date_parser

import frame
from frame_wildlife.tables.folders import legible
from frame_wildlife.tables.problems import Problems, place

Decimal = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "unknown"})

# Soft hyphens, zero-width spaces and marks of direction, which come along with pasted text.
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])
# A true minus, and the full-width forms.
_AS_ASCII = {ord("−"): "-"} | {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a thousand, or about one.
_FRACTION = re.compile(r"[+-]?(?:\d*|\d{1,3}(?:[., ']\d{3})+)([.,])\d+(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.:](\d\d?)(?:[-/.:](\d\d?)(?:[T ,].*)?)?)?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](?:\d{4}|\d\d)(?:[T ,].*)?")


def is_missing(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.isna()
    return column.isin([cell for cell in column.unique() if cell.lower() in MISSING])


def decimal_mark(cells: Iterable[str]) -> Decimal | None:
    """The mark in most of the cells that can be read in one way only."""
    plain = (cell for cell in map(str.strip, cells) if not _EITHER.fullmatch(cell))
    found = (_FRACTION.fullmatch(cell) for cell in plain)
    marks = [match[1] for match in found if match and match[0].count(match[1]) == 1]
    return None if not marks else "," if marks.count(",") > marks.count(".") else "."


def numbers(
    table: pd.DataFrame, name: str, decimal: Decimal | None, small: bool = False
) -> pd.Series:
    """A column as floats, NaN where it has none. `small` numbers never reach a thousand."""
    column = table[name]
    if not pd.api.types.is_numeric_dtype(column):
        codes, found = pd.factorize(column)
        cells = [re.sub(r"\s", " ", cell).translate(_AS_ASCII) for cell in found.tolist()]
        decimal = decimal_mark(cells) or decimal
        doubtful = [bool(_EITHER.fullmatch(cell)) and "," in cell for cell in cells]
        if any(doubtful) and not decimal and not small:
            raise frame.FrameError(
                f"{place(table, np.array(doubtful)[codes])}: {name} '{cells[doubtful.index(True)]}'"
                " may hold a decimal comma or a thousands separator; say which mark is the decimal"
                " one with data.decimal=',' or data.decimal=."
            )
        values = np.array([_number(cell, decimal or ".", small) for cell in cells], dtype=float)
        column = pd.Series(values[codes], table.index)
    column = column.astype(float)
    return column.mask(np.isinf(column)) if np.isinf(column).any() else column


def _number(cell: str, decimal: str, small: bool) -> float:
    grouped = None if small else _GROUPED.fullmatch(cell)
    if grouped and not (_EITHER.fullmatch(cell) and grouped[1] == decimal):
        cell = cell.replace(grouped[1], "")
    try:
        return np.nan if "_" in cell else float(cell.replace(",", ".").removesuffix("°"))
    except ValueError:
        return np.nan


def plain_name(name: str) -> str:
    """A name as typed, but one form for those that look alike: macOS stores accents apart."""
    return unicodedata.normalize("NFC", " ".join(name.translate(_INVISIBLE).split()))


def name_key(name: str) -> str:
    """A name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def label_names(column: pd.Series) -> pd.Series:
    return column.map({cell: plain_name(cell) for cell in column.unique()}).astype(str)


def as_text(column: pd.Series) -> pd.Series:
    """A column of a DataFrame as a saved table would give it. Gaps make pandas' 7 a 7.0."""

    def text(cell: object) -> str:
        if isinstance(cell, float) and cell.is_integer():
            return str(int(cell))
        return legible(cell.as_posix() if isinstance(cell, PurePath) else str(cell))

    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pd.Series(["" if gap else text(cell) for cell, gap in cells], column.index, dtype=str)


def categories(column: pd.Series) -> pd.Series:
    """One spelling, the first, for values that differ in letter case alone."""
    first: dict[str, str] = {}
    return column.map({cell: first.setdefault(cell.casefold(), cell) for cell in column.unique()})


def flag_near_names(table: pd.DataFrame, name: str, problems: Problems) -> None:
    """Labels that differ in letter case alone count as two, and may be meant as one."""
    table = table.drop_duplicates(name)
    table = table.assign(_other=categories(table[name]))
    reason = f"'{{{name}}}' and '{{_other}}' count as two names; respell one if they are the same"
    problems.flag(table, table[name] != table["_other"], reason)


def dates(table: pd.DataFrame, order: DateOrder | None, problems: Problems) -> pd.Series:
    """The column `date` as an ISO day, or a month or year where it says no more, or else ""."""
    column = table["date"].mask(is_missing(table["date"]), "")
    day_first = (order or _date_order(table)) == "dmy"
    iso = column.map({cell: _iso_date(cell, day_first) for cell in column.unique()}).astype(str)
    problems.flag(table, (iso == "") & (column != ""), "'{date}' is no date; write YYYY-MM-DD")
    return iso


def date_from_parts(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    """Text for `dates`, as far as the parts are known."""
    date, going = pd.Series("", year.index, dtype=str), pd.Series(True, year.index)
    for part in (year, month, day):
        part = part.str.replace(r"[.,]0$", "", regex=True)
        going &= ~is_missing(part) & (part != "0")
        date = date.mask(going, date + "-" + part)
    return date.str.removeprefix("-")


def _date_order(table: pd.DataFrame) -> DateOrder:
    found = (_YEAR_LAST.fullmatch(cell) for cell in table["date"].unique())
    pairs = {match[0]: (int(match[1]), int(match[2])) for match in found if match}
    day_first = any(first > 12 for first, _ in pairs.values())
    month_first = any(second > 12 for _, second in pairs.values())
    doubtful = [cell for cell, pair in pairs.items() if max(pair) <= 12 and pair[0] != pair[1]]
    if doubtful and day_first == month_first:
        raise frame.FrameError(
            f"{place(table, table['date'] == doubtful[0])}: the date '{doubtful[0]}' may have the"
            " day or the month first; say which with data.date_order=dmy or data.date_order=mdy"
        )
    return "dmy" if day_first else "mdy"


def _iso_date(cell: str, day_first: bool) -> str:
    try:
        if match := _YEAR_FIRST.fullmatch(cell):
            year, month, day = (int(part or 1) for part in match.groups())
            known = sum(part is not None for part in match.groups())
            return "-".join(datetime.date(year, month, day).isoformat().split("-")[:known])
        if cell.isdigit() and len(cell) not in (8, 14):
            return ""
        # The parts that the text leaves out are those that follow the default.
        day_first = day_first and bool(_YEAR_LAST.fullmatch(cell))
        one, other = (
            date_parser.parse(cell, default=default, dayfirst=day_first, ignoretz=True)
            .date()
            .isoformat()
            for default in (datetime.datetime(1904, 1, 1), datetime.datetime(1908, 3, 2))
        )
    except (ValueError, OverflowError):
        return ""
    return next((one[:end] for end in (10, 7, 4) if one[:end] == other[:end]), "")
