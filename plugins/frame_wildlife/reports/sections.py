"""The sections that other observers leave for the report, as `sections/NAME.json` in the run."""

from io import BytesIO
from itertools import compress
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd
from PIL import Image
from pydantic import BaseModel

import frame
from frame_wildlife.reports.pages import data_uri
from frame_wildlife.reports.plots import Curve, Plot, plot_of
from frame_wildlife.reports.redaction import Redactor, is_position_column

ROWS_SHOWN = 200


class _File(BaseModel):
    file: Path
    """From the run's folder, and inside it: a PNG for a figure, and a CSV for a table."""
    caption: str = ""


class _Cells(BaseModel):
    caption: str = ""
    header: list[str]
    rows: list[list[str]]


class _Page(BaseModel):
    """One of many, such as a species, among which the reader can search."""

    title: str
    label: str = ""
    """A verdict in a few words, which `status` colours."""
    status: Literal["good", "fair", "poor", ""] = ""
    text: str = ""
    summary: dict[str, str] = {}
    """Its cells in the list of all pages."""
    figures: list[_File] = []
    tables: list[_Cells] = []
    curves: list[Curve] = []
    about_curves: str = ""


class _Written(BaseModel):
    title: str
    text: str = ""
    figures: list[_File] = []
    tables: list[_File] = []
    pages: list[_Page] = []
    limits: list[str] = []


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


class Page(NamedTuple):
    title: str
    label: str
    status: str
    text: str
    summary: dict[str, str]
    figures: list[tuple[str, str]]
    tables: list[Table]
    plots: list[Plot]
    about_curves: str


class Section(NamedTuple):
    title: str
    text: str
    figures: list[tuple[str, str]]
    """Each caption and data URI."""
    tables: list[Table]
    pages: list[Page]
    limits: list[str]


def read_section(file: Path, folder: Path, redactor: Redactor) -> Section:
    def inside(each: _File) -> Path:
        if not (folder / each.file).resolve().is_relative_to(folder.resolve()):
            raise frame.FrameError(f"{file}: {each.file} is outside the run's folder")
        return folder / each.file

    written = _Written.model_validate_json(file.read_bytes())
    told = redactor.message

    def pictures(figures: list[_File]) -> list[tuple[str, str]]:
        return [(told(each.caption), _pixels_alone(inside(each))) for each in figures]

    pages = [
        Page(
            **each.model_dump(exclude={"figures", "tables", "curves"}),
            figures=pictures(each.figures),
            tables=[*map(_cells_without_positions, each.tables)],
            plots=[*map(plot_of, each.curves)],
        )
        for each in written.pages
    ]
    tables = [
        as_table(_without_positions(inside(each)), told(each.caption), each.file.name)
        for each in written.tables
    ]
    figures, limits = pictures(written.figures), [*map(told, written.limits)]
    return Section(written.title, told(written.text), figures, tables, pages, limits)


def _pixels_alone(file: Path) -> str:
    with Image.open(file) as picture:
        pixels = picture.convert(
            "P" if picture.mode == "P" and not picture.has_transparency_data else "RGBA"
        )
    pixels.info.clear()
    pixels.save(png := BytesIO(), "PNG")
    return data_uri(png.getvalue(), "png")


def _without_positions(file: Path) -> pd.DataFrame:
    table = pd.read_csv(file, converters={0: str})
    return table.drop(columns=[name for name in table if is_position_column(str(name))])


def _cells_without_positions(table: _Cells) -> Table:
    kept = [not is_position_column(name) for name in table.header]
    header, *rows = ([*compress(row, kept)] for row in (table.header, *table.rows))
    return Table(table.caption, header, rows)


def as_table(table: pd.DataFrame, caption: str, whole_in: str) -> Table:
    def text(cell: object) -> str:
        if isinstance(cell, float):
            return "" if pd.isna(cell) else f"{cell:.3f}"
        return frame.unguard(str(cell))

    if len(table) > ROWS_SHOWN:
        caption += f" These are the first {ROWS_SHOWN} of {len(table):,}; see {whole_in}."
    rows = [[*map(text, row)] for row in table.head(ROWS_SHOWN).itertuples(index=False)]
    return Table(caption, [*map(text, table.columns)], rows)
