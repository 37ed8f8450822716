"""A progress bar for the slow loops, shown only on a terminal."""

from collections.abc import Iterable
from typing import TypeVar

import rich.progress
from rich.console import Console

T = TypeVar("T")


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    console = Console(stderr=True)
    return rich.progress.track(
        items, description, total, console=console, transient=True, disable=not console.is_terminal
    )
