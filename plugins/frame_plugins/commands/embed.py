"""`frame embed`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import frame
from frame_plugins.commands.arguments import DataPath, Overrides, Plugins, RunFolder


def embed(
    run: RunFolder,
    path: DataPath,
    out: Annotated[Path, typer.Option(help="The .npz file, with arrays `path` and `embedding`.")],
    overrides: Overrides = None,
    plugins: Plugins = None,
) -> None:
    """Write a trained run's embedding of each sample."""
    import numpy as np

    arrays: dict[str, Any] = frame.load(run, plugins=plugins or ()).embed(path, overrides or ())
    with frame.atomic(out) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
    print(f"Wrote {len(arrays['embedding']):,} embeddings to {out}")
