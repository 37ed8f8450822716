"""Why a registered name cannot be used."""

from pathlib import Path

import typer

from frame.contracts.errors import FrameError
from frame.registry.entries import Entry


def fault_of(entry: Entry) -> str | None:
    """Why the entry cannot be used, if it cannot."""
    label = f"{entry.kind} '{entry.qualified}'"
    if entry.kind in ("recipe", "study"):
        return None if Path(str(entry.target)).is_file() else f"{label}: no file {entry.target}"
    try:
        target = entry.load()
    except FrameError as error:
        return str(error)
    try:
        if entry.kind == "command":
            alone = typer.Typer(add_completion=False)
            alone.command(entry.name)(target)
            typer.main.get_command(alone)
        else:
            from frame.registry.signatures import options_model

            options_model(target)
    except Exception as error:
        return f"{label}: {error}"
    return None
