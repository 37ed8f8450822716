"""Reading CSV, TSV and XLSX tables as people save them."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import frame
from frame_wildlife.tables.cells import Decimal, decimal_mark, name_key
from frame_wildlife.tables.folders import legible
from frame_wildlife.tables.json_files import reading_json
from frame_wildlife.tables.problems import ROW, SOURCE
from frame_wildlife.tables.workbooks import HEADER_ROWS, workbook_as_csv

HEAD_LINES = 200
HEAD_BYTES = 2**18

Schema = Mapping[str, Sequence[str]]
"""The columns that a layout knows, each with the other names that it goes by."""


class Head(NamedTuple):
    """The top of a table."""

    delimiter: str
    above: int
    """The lines before the header."""
    names: list[str]
    """Known columns by their own names, and the rest as typed."""
    rows: list[list[str]]


@dataclass
class TableReader:
    """How a recipe says to read tables. `columns` maps a known column to the user's name for it."""

    columns: Mapping[str, str] = field(default_factory=dict)
    decimal: Decimal | None = None
    """The decimal mark: as the recipe gives it, or else as the first table with one shows it."""
    strict: bool = True
    """False where `columns` came with a trained run, and may not be meant for this table."""
    files: list[Path] = field(default_factory=list)
    """Those read so far."""

    def read(
        self,
        file: Path,
        schema: Schema,
        required: Collection[str] = (),
        text: Collection[str] | None = None,
    ) -> pd.DataFrame:
        """The rows that hold anything, with their `SOURCE` and `ROW`.

        Cells are text as typed. With `text`, only those columns are sure to be: the others are
        numbers where that is plain, which a table of millions of rows needs.
        """
        content = table_bytes(file, {**schema, **dict.fromkeys(self.columns.values(), ())})
        head = self._head(file, content, schema, required)
        return _parse(legible(file.name), content, head, text, self.decimal or ".")

    def read_known(
        self, file: Path, content: bytes, schema: Schema, required: Collection[str]
    ) -> pd.DataFrame:
        """The known columns alone, from a wide export in which tabs mean that nothing is quoted."""
        head = self._head(file, content, schema, required)
        unquoted = head.delimiter == "\t" and not content.lstrip(codecs.BOM_UTF8).startswith(b'"')
        return _parse(legible(file.name), content, head, only=schema, quoted=not unquoted)

    def read_headerless(self, file: Path, names: list[str], delimiter: str = ",") -> pd.DataFrame:
        self.files.append(file)
        return _parse(legible(file.name), table_bytes(file, {}), Head(delimiter, -1, names, []))

    def read_json(self, file: Path, kind: str) -> AbstractContextManager[Any]:
        """Give the content. A key or type that the block finds wrong is reported as the file's."""
        self.files.append(file)
        return reading_json(file, kind)

    def adopt(self, table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
        """A table that is already in memory, with the known columns under their own names."""
        names = _own_names([str(name) for name in table], _spellings(schema, self.columns, False))
        if twice := [name for name in names if names.count(name) > 1]:
            raise frame.FrameError(f"two columns are named '{twice[0]}'; rename one")
        return table.set_axis(names, axis=1).reset_index(drop=True)

    def _head(self, file: Path, content: bytes, schema: Schema, required: Collection[str]) -> Head:
        for name in self.columns:
            if name not in schema:
                raise frame.FrameError(f"data.columns.{name}: {frame.suggest(name, schema)}")
        self.files.append(file)
        head = _find_header(content, schema, self.columns, self.strict)
        _check_header(file, head, [*required, *(self.columns if self.strict else ())], self.columns)
        self.decimal = self.decimal or decimal_mark(cell for row in head.rows for cell in row)
        return head


def peek(file: Path, schema: Schema) -> Head:
    """The top of a table, for telling its layout. A file that is no table has no names."""
    try:
        return _find_header(table_bytes(file, schema, whole=False), schema, {}, True)
    except frame.FrameError:
        return Head(",", 0, [], [])


def table_bytes(file: Path, schema: Schema, whole: bool = True) -> bytes:
    known = {name_key(each) for name, others in schema.items() for each in (name, *others)}
    try:
        if file.suffix.lower() == ".xlsx":
            return workbook_as_csv(
                file, lambda cell: name_key(cell) in known, None if whole else HEAD_LINES
            )
        with file.open("rb") as stream:
            return stream.read(-1 if whole else HEAD_BYTES)
    except OSError as error:
        raise frame.FrameError(f"cannot read {file}: {error.strerror}") from error


def _parse(
    source: str,
    content: bytes,
    head: Head,
    text: Collection[str] | None = None,
    decimal: str = ".",
    only: Collection[str] | None = None,
    quoted: bool = True,
) -> pd.DataFrame:
    names = [*head.names, "_beyond"] if only is None else head.names
    texts = [name for name in names if text is None or name in text]
    try:
        if quoted and b'"' in content:
            content = _quote_stray_quotes(content, head.delimiter)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            table = pd.read_csv(
                io.BytesIO(content),
                encoding="utf-8-sig",
                sep=head.delimiter,
                decimal=decimal,
                skiprows=head.above + 1,
                names=names,
                usecols=only and [name for name in names if name in only],
                quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
                index_col=False,
                dtype=dict.fromkeys(texts, str),
                keep_default_na=False,
                na_values={name: [""] if name in texts else ["", "NA"] for name in names},
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except UnicodeDecodeError as error:
        raise frame.FrameError(f"{source} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        line = re.search(r"in line (\d+)", str(error))
        raise _too_wide(source, line[1] if line else head.above + 2, head) from error
    table.index = pd.RangeIndex(len(table)) + head.above + 2
    if only is None and (beyond := table.pop("_beyond").dropna()).size:
        raise _too_wide(source, beyond.index[0], head)
    filled = pd.Series(False, table.index)
    for name in list(table):
        if name in texts or not pd.api.types.is_any_real_numeric_dtype(table[name]):
            table[name] = _tidy(table[name], decimal)
            used = table[name] != ""
        else:
            used = table[name].notna()
        filled |= used
        if name.startswith("unnamed_") and not used.any():
            del table[name]
    table = table if filled.all() else table[filled]
    return table.assign(**{SOURCE: source, ROW: table.index}).reset_index(drop=True)


def _too_wide(source: str, row: object, head: Head) -> frame.FrameError:
    return frame.FrameError(
        f"{source}, row {row}: more cells than the {len(head.names)} columns; put quotes around"
        f" any cell that holds {head.delimiter!r}, such as a box or a number with a decimal comma"
    )


def _tidy(column: pd.Series, decimal: str) -> pd.Series:
    codes, cells = pd.factorize(column)
    # In a long file, the parts of a column that held only numbers have been converted.
    texts = (c if isinstance(c, str) else str(c).replace(".", decimal) for c in cells.tolist())
    tidied = pd.array([*(frame.unguard(text.strip()) for text in texts), ""], str)
    return pd.Series(tidied[codes], column.index, dtype=str)


def _find_header(content: bytes, schema: Schema, renamed: Mapping[str, str], strict: bool) -> Head:
    """The first line, under any delimiter, that names the most known columns."""
    # A wrong encoding is reported when the table is read, so it must not hide the layout here.
    top = content[:HEAD_BYTES].decode("utf-8-sig", errors="replace").replace("\0", "")
    lines = [line.rstrip("\r\n") for line in islice(io.StringIO(top, newline=""), HEAD_LINES)]
    spellings = _spellings(schema, renamed, strict)
    known = {key for keys in spellings.values() for key in keys}

    def split(line: str, delimiter: str) -> list[str]:
        return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])

    def likeness(choice: tuple[int, str]) -> tuple[int, int]:
        keys = [name_key(cell) for cell in split(lines[choice[0]], choice[1])]
        words = sum(bool(key) and not key.isdigit() for key in keys)
        # R leaves the first heading empty, so a row of numbers may have more cells than a header.
        return len(known.intersection(keys)), sum(map(bool, keys)) + (words > 1)

    choices = [(line, mark) for line in range(min(len(lines), HEADER_ROWS)) for mark in ",;\t|"]
    if not choices:
        return Head(",", 0, [], [])
    above, delimiter = max(choices, key=likeness)
    typed = [frame.unguard(cell.strip()) for cell in split(lines[above], delimiter)]
    rows = [split(line, delimiter) for line in lines[above + 1 :]]
    return Head(delimiter, above, _own_names(typed, spellings), rows)


def _spellings(schema: Schema, renamed: Mapping[str, str], strict: bool) -> dict[str, list[str]]:
    """The keys that each known column may go by, the preferred one first."""
    taken = {name_key(theirs) for theirs in renamed.values()}
    spellings = {}
    for name, others in schema.items():
        usual = [key for key in map(name_key, (name, *others)) if key not in taken]
        if name in renamed:
            usual = [name_key(renamed[name]), *([] if strict else usual)]
        spellings[name] = usual
    return spellings


def _own_names(typed: list[str], spellings: Mapping[str, list[str]]) -> list[str]:
    names = [name.lstrip("_") or f"unnamed_{number}" for number, name in enumerate(typed, 1)]
    keys = [name_key(name) for name in typed]
    for name, accepted in spellings.items():
        if found := next((key for key in accepted if key in keys), None):
            names = [
                name if key == found else f"{old}_as_given" if old == name else old
                for key, old in zip(keys, names, strict=True)
            ]
    return names


def _check_header(file: Path, head: Head, required: list[str], renamed: Mapping[str, str]) -> None:
    if not head.names:
        raise frame.FrameError(f"{file} is empty")
    where = f"{file.name}, row {head.above + 1}"
    for name in required:
        if name not in head.names:
            raise frame.FrameError(
                f"{where}: no column '{renamed.get(name, name)}' among {', '.join(head.names)};"
                f" rename yours, or name it with data.columns.{name}=NAME"
            )
    for name in head.names:
        if head.names.count(name) > 1:
            raise frame.FrameError(f"{where}: two columns are named '{name}'; rename one")


def _quote_stray_quotes(content: bytes, delimiter: str) -> bytes:
    """Keep a quote that opens no well-formed cell as a letter, lest it swallow the next rows."""
    lines = content.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    mark = re.escape(delimiter)
    quoted = r' *"(?:[^"]|"")*+" *'
    record = re.compile(rf'(?:(?:{quoted}|(?! *")[^{mark}\r\n]*+)(?:{mark}|\r?\n?\Z))*+'.encode())
    cell = re.compile(
        rf"(?:\A|(?<={mark}))(?:({quoted}(?={mark}|\r?\n?\Z))|[^{mark}\r\n]+)".encode()
    )

    def quote(match: re.Match[bytes]) -> bytes:
        return match[1] or b'"' + match[0].replace(b'"', b'""') + b'"'

    def continues_to(start: int) -> int | None:
        """The last line of a cell with line breaks. Lines as wide as a row are rows."""
        width = max(1, lines[start].count(delimiter.encode()))
        for end in range(start + 1, min(start + 100, len(lines))):
            if record.fullmatch(b"".join(lines[start : end + 1])):
                rows = (line.count(delimiter.encode()) == width for line in lines[start : end + 1])
                return None if all(rows) else end
        return None

    number = 0
    while number < len(lines):
        if b'"' in lines[number] and not record.fullmatch(lines[number]):
            if end := continues_to(number):
                number = end
            else:
                lines[number] = cell.sub(quote, lines[number])
        number += 1
    return b"".join(lines)
