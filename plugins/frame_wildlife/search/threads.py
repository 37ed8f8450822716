from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")


def on_every_core(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, with as many threads as torch may use. OpenCV and torch let them run together."""
    pool = ThreadPoolExecutor(torch.get_num_threads())
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
