"""`frame map`."""

from pathlib import Path
from typing import Annotated

import typer

import frame
from frame_plugins.commands.arguments import Overrides, Plugins, RunFolder


def draw_map(
    run: RunFolder,
    data: Annotated[Path, typer.Option(help="A GeoTIFF, or a folder of them.")],
    species: Annotated[str, typer.Option(help="Its name, as in the training data.")],
    out: Annotated[Path, typer.Option(help="The .tif file. A .png goes beside it.")],
    overrides: Overrides = None,
    cell: Annotated[
        float | None,
        typer.Option(help="A cell's side in metres. By default, about 10,000 cells are scored."),
    ] = None,
    bounds: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="W S E N", help="Map only this box of WGS 84 degrees."),
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Map a species' predicted score, as a GeoTIFF and a picture."""
    from frame_plugins.mapping.species_map import write_map

    trained = frame.load(run, plugins=plugins or ())
    files = write_map(trained, data, species, out, overrides or (), cell, bounds)
    print(f"Wrote {', '.join(map(str, files))}")
