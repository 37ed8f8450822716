"""What a study's reports are made of."""

from typing import NamedTuple


class Cell(NamedTuple):
    text: str
    best: bool = False


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[Cell]]
    conclusion: str = ""


class Plot(NamedTuple):
    caption: str
    sources: dict[str, str]
    """A data URI for each panel, by what it shows."""


class Appendix(NamedTuple):
    """What the reports show after the scores."""

    tables: list[Table]
    plots: list[Plot]
