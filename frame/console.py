"""Progress bars, and the table of metrics."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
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
    table = Table("split", *names, box=None)
    for split, scores in metrics.items():
        table.add_row(Text(split), *(f"{scores[n]:.3f}" if n in scores else "" for n in names))
    Console().print(table if names else "Nothing was scored.")
