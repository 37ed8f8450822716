"""Long work in batches, each of which is kept as it is done."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import frame

T = TypeVar("T")


def in_batches(items: Sequence[T], label: str, size: int) -> Iterator[Sequence[T]]:
    if items:
        with frame.track(label=label, total=len(items)) as bar:
            for start in range(0, len(items), size):
                yield (some := items[start : start + size])
                bar.update(len(some))
