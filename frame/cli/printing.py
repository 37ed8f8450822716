"""Metrics as tables."""

from collections.abc import Mapping

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

COLUMNS = 4  # More would fold the names of the parts.
Scores = Mapping[str, Mapping[str, float]]


def print_metrics(metrics: Scores, parts: bool = False) -> None:
    """A metric named `METRIC/PART`, such as one class's, is printed only with `parts`."""
    whole: dict[str, dict[str, float]] = {}
    by_part: dict[str, dict[str, dict[str, float]]] = {}
    for split, scores in metrics.items():
        for name, value in scores.items():
            metric, _, part = name.partition("/")
            if part:
                by_part.setdefault(split, {}).setdefault(metric, {})[part] = value
            else:
                whole.setdefault(split, {})[name] = value
    for split, columns in by_part.items() if parts else ():
        names = list(columns)
        for start in range(0, len(names), COLUMNS):
            some = names[start : start + COLUMNS]
            Console().print(_table(split, {name: columns[name] for name in some}))
    Console().print(_table("", whole) if whole else "No rows were held out, so none was scored.")


def _table(corner: str, columns: Scores) -> Table:
    # Folded cells: by default a table too wide loses digits.
    table = Table(*(Column(Text(head), overflow="fold") for head in [corner, *columns]), box=None)
    for name in dict.fromkeys(name for scores in columns.values() for name in scores):
        cells = (f"{scores[name]:.3f}" if name in scores else "" for scores in columns.values())
        table.add_row(Text(name), *cells)
    return table
