"""From a run folder of format 1 to what the readers of format 2 expect.

It happens in memory. Other files may know a model by the bytes of its run's files, so opening a run
must not change them.
"""

from typing import Any


def migrated_card(card: dict[str, Any]) -> dict[str, Any]:
    """Format 1 gained fields under one number. None stands for what a run did not record.

    A run without `rows` always answered in float32, and those answers may have been kept.
    """
    if card["format"] > 1:
        return card | {"float32": False}
    return {"contents": None, "rows": None, "code": {}} | card | {"float32": "rows" not in card}


def migrated_checkpoint(state: dict[str, Any]) -> dict[str, Any]:
    """By its keys, since resuming writes a new card before it writes a new checkpoint."""
    return {"best": {}} | state
