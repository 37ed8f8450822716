"""Telling the user what a run did, and keeping it for the run folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_kept: ContextVar[list[str] | None] = ContextVar("kept", default=None)


def note(text: str) -> None:
    """Say something on standard error. During a run it is said once, and kept in `notes.txt`."""
    kept = _kept.get()
    if kept is not None:
        if text in kept:
            return
        kept.append(text)
    if os.environ.get("RANK", "0") == "0":
        print(text, file=sys.stderr, flush=True)


@contextmanager
def keeping_notes() -> Iterator[list[str]]:
    kept: list[str] = []
    token = _kept.set(kept)
    try:
        yield kept
    finally:
        _kept.reset(token)
