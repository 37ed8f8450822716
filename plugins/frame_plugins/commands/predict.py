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
    submission: Annotated[
        bool, typer.Option("--submission", help="Write a GeoLifeCLEF submission: Id,Predicted.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Write each sample's most likely classes, with their rank and probability.

    The data needs no labels. For a table with no GeoTIFFs beside it, add data.rasters=FOLDER.
    """
    from frame_plugins.commands.submission import submission_table

    if out.resolve() == path.resolve():
        raise frame.FrameError(f"{out} is the data itself; give --out another file")
    trained = frame.load(run, plugins=plugins or ())
    if submission:
        table, remarks = submission_table(trained, path, overrides or (), top)
    else:
        table = trained.predict(path, overrides or (), top)
        remarks = table[table["rank"] == 1]
    frame.write_table(table, out)
    print(f"Wrote predictions for {len(remarks):,} samples to {out}")
    if "outside_training_range" in remarks:
        flags = remarks["outside_training_range"]
        if len(outside := flags[flags != ""]):
            counts = outside.str.split("; ").explode().value_counts()
            frame.note(
                f"{len(outside):,} of {len(flags):,} lie outside the training range, where the"
                f" model extrapolates: {', '.join(f'{n:,} in {v}' for v, n in counts.items())}."
                + ("" if submission else " The column outside_training_range marks them.")
            )
