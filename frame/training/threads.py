"""How many threads this process uses. `OMP_NUM_THREADS` sets that, through torch."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """For any pool or library, so that one setting holds for them all."""
    return torch.get_num_threads()


def on_every_core(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, on that many threads. Decoders, OpenCV and torch let them run together."""
    if (threads := thread_count()) == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items)  # Closing this cancels the work that has not begun.
