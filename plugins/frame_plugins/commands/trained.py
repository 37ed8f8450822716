"""`frame embed`, `predict`, `export`, `map` and `change`, which write what a trained run gives."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import frame
from frame_plugins.commands.arguments import Overrides, Overwrite, Plugins

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A folder from `frame run`.")]
DataPath = Annotated[Path, typer.Argument(metavar="PATH", help="A folder or file of data.")]
Int8 = Annotated[
    bool, typer.Option("--int8", help="Faster on a CPU: ONNX Runtime, with 8-bit weights.")
]
Species = Annotated[
    list[str] | None,
    typer.Option(help="A name, as in the training data. Repeat it for more; by default, all."),
]
Cell = Annotated[
    float | None,
    typer.Option(help="A cell's side in metres. By default, a whole number of pixels."),
]
Box = Annotated[
    tuple[float, float, float, float] | None,
    typer.Option(metavar="W S E N", help="Map only this box of WGS 84 degrees."),
]
Clamp = Annotated[
    bool, typer.Option("--clamp", help="Score a value beyond the training range as its end.")
]
ROWS_PRINTED = 40


def embed(
    run: RunFolder,
    path: DataPath,
    out: Annotated[Path, typer.Option(help="The .npz file, with arrays `path` and `embedding`.")],
    overrides: Overrides = None,
    int8: Int8 = False,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Write a trained run's embedding of each sample."""
    from frame_wildlife.exporting import write_embeddings

    trained = _load(run, plugins, int8)
    arrays = write_embeddings(trained, path, out, overrides or (), overwrite=overwrite)
    print(f"Wrote {len(arrays['embedding']):,} embeddings to {out}")


def predict(
    run: RunFolder,
    path: DataPath,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    overrides: Overrides = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, help="Classes for each sample. By default 30, or all for suitability."),
    ] = None,
    submission: Annotated[
        bool, typer.Option("--submission", help="Write a GeoLifeCLEF submission: Id,Predicted.")
    ] = False,
    int8: Int8 = False,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Write each sample's most likely classes, with their rank and probability.

    The data needs no labels. For a table with no GeoTIFFs beside it, add data.rasters=FOLDER.
    """
    from frame_wildlife.mapping import write_predictions

    table = write_predictions(
        _load(run, plugins, int8),
        path,
        out=out,
        overrides=overrides or (),
        top=top,
        submission=submission,
        overwrite=overwrite,
    )
    samples = len(table) if submission else (table["rank"] == 1).sum()
    print(f"Wrote predictions for {samples:,} samples to {out}")


def export(
    run: RunFolder,
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    overwrite: Overwrite = False,
    plugins: Plugins = None,
    exact_positions: Annotated[
        bool,
        typer.Option("--exact-positions", help="Export an old run though it holds its sites."),
    ] = False,
) -> None:
    """Write a trained model as ONNX, for any batch size, with its labels and preprocessing."""
    _require_onnx("exporting")
    from frame_wildlife.exporting import write_onnx

    trained = frame.load(run, plugins=plugins or ())
    difference = write_onnx(trained, out, overwrite=overwrite, exact_positions=exact_positions)
    print(f"Wrote {out}; onnxruntime differs from PyTorch by at most {difference:.1e}")


def draw_map(
    run: RunFolder,
    data: Annotated[Path, typer.Option(help="A raster, or a folder of them.")],
    out: Annotated[Path, typer.Option(help="The .tif file. A .png goes beside it.")],
    overrides: Overrides = None,
    species: Species = None,
    cell: Cell = None,
    bounds: Box = None,
    threshold: Annotated[
        str | None,
        typer.Option(help="Also map ranges and richness: max_tss, p10, min_presence or a score."),
    ] = None,
    spread: Annotated[
        bool, typer.Option("--spread", help="Also map how far an ensemble's members differ.")
    ] = False,
    clamp: Clamp = False,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Map species' predicted scores, as a GeoTIFF with a band for each, and a picture."""
    from frame_wildlife.mapping import map_species

    files = map_species(
        run,
        data,
        species or None,
        out=out,
        overrides=overrides or (),
        cell=cell,
        bounds=bounds,
        threshold=threshold,
        spread=spread,
        clamp=clamp,
        overwrite=overwrite,
        plugins=plugins or (),
    )
    print(f"Wrote {', '.join(map(str, files))}")


def change(
    run: RunFolder,
    future: Annotated[
        list[Path],
        typer.Option(
            help="The layers of one scenario, or a folder of several. Repeat it for more."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the maps, pictures and table.")],
    overrides: Overrides = None,
    data: Annotated[
        Path | None, typer.Option(help="Today's layers. By default, those of the training.")
    ] = None,
    species: Species = None,
    threshold: Annotated[
        str, typer.Option(help="Where a range ends: max_tss, p10, min_presence or a score.")
    ] = "max_tss",
    within: Annotated[
        float | None,
        typer.Option(help="A range's furthest km from the records: 1000 by default, or inf."),
    ] = None,
    clamp: Clamp = False,
    cell: Cell = None,
    bounds: Box = None,
    overwrite: Overwrite = False,
    plugins: Plugins = None,
) -> None:
    """Map the range that each species loses, keeps and gains, under one scenario or many.

    Overrides such as data.tags.bio1.scale=10 are for the layers of the future.
    """
    from frame_wildlife.mapping import map_change

    table = map_change(
        run,
        future,
        species or None,
        out=out,
        data=data,
        overrides=overrides or (),
        threshold=threshold,
        within=within,
        clamp=clamp,
        cell=cell,
        bounds=bounds,
        overwrite=overwrite,
        plugins=plugins or (),
    )
    shown = ["species", "scenario", "today_km2", "loss_km2", "gain_km2", "verdict"]
    print(table[shown].to_string(index=False, max_rows=ROWS_PRINTED, float_format="{:,.0f}".format))
    print(f"Wrote range_change.csv, methods.md, the maps and their pictures in {out}")


def _load(folder: Path, plugins: list[Path] | None, int8: bool = False) -> "frame.Run":
    run = frame.load(folder, plugins=plugins or ())
    if not int8:
        return run
    _require_onnx("--int8")
    from frame_wildlife.exporting import in_int8

    return in_int8(run)


def _require_onnx(what: str) -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise frame.FrameError(f"{what} needs ONNX; run: pip install 'frame-wildlife[onnx]'")


COMMANDS = {"embed": embed, "predict": predict, "export": export, "map": draw_map, "change": change}
