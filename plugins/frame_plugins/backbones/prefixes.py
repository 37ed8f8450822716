"""Weights that were saved from inside a wrapper, whose name then begins each key."""

from collections.abc import Collection
from pathlib import Path

from torch import Tensor

from frame import FrameError, note


def prefixes_of(keys: Collection[str], expected: Collection[str]) -> list[str]:
    """Those under which most of the `expected` keys stand. None, if they stand bare."""
    first = next(iter(expected))
    candidates = [key.removesuffix(first) for key in keys if f".{key}".endswith(f".{first}")]
    fitting = [
        p for p in candidates if 2 * sum(p + key in keys for key in expected) > len(expected)
    ]
    return [] if "" in fitting else sorted(fitting)


def unprefixed(
    state: dict[str, Tensor], expected: Collection[str], source: str | Path
) -> dict[str, Tensor]:
    """The model's own part of `state`, as Lightning or DistributedDataParallel save it."""
    if not (prefixes := prefixes_of(state, expected)):
        return state
    if prefixes[1:]:
        raise FrameError(
            f"{source} holds the model several times, under {' and '.join(map(repr, prefixes))};"
            " save a file with one of them"
        )
    (prefix,) = prefixes
    own = {key.removeprefix(prefix): each for key, each in state.items() if key.startswith(prefix)}
    unused = f", and its {len(state) - len(own)} others are not used" * (len(own) < len(state))
    note(f"The backbone takes the weights under '{prefix}' in {Path(source).name}{unused}.")
    return own
