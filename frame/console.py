"""Progress bars, and the table of metrics."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text


@contextmanager
def progress_bar(label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """Yield a function that advances the bar. Only a terminal gets one."""
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not console.is_terminal or os.environ.get("RANK", "0") != "0",
    ) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda: bar.advance(task)


def print_metrics(metrics: Mapping[str, Mapping[str, float]]) -> None:
    names = list(dict.fromkeys(name for scores in metrics.values() for name in scores))
    # A row for each metric, and folded cells: by default a table too wide loses digits.
    table = Table(*(Column(Text(head), overflow="fold") for head in ["", *metrics]), box=None)
    for name in names:
        cells = (f"{scores[name]:.3f}" if name in scores else "" for scores in metrics.values())
        table.add_row(Text(name), *cells)
    Console().print(table if names else "Nothing was scored.")
