"""`frame predict`."""

from pathlib import Path
from typing import Annotated

import typer

import frame
from frame_plugins.commands.arguments import DataPath, Overrides, Plugins, RunFolder


def predict(
    run: RunFolder,
    path: DataPath,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    overrides: Overrides = None,
    top: Annotated[int, typer.Option(min=1, help="How many classes for each sample.")] = 30,
    plugins: Plugins = None,
) -> None:
    """Write each sample's most likely classes, with their rank and probability."""
    table = frame.load(run, plugins=plugins or ()).predict(path, overrides or (), top)
    frame.write_table(table, out)
    print(f"Wrote predictions for {(table['rank'] == 1).sum():,} samples to {out}")
