"""`frame export`."""

from pathlib import Path
from typing import Annotated

import typer

import frame
from frame_plugins.commands.arguments import Overwrite, Plugins, RunFolder, require_onnx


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
    require_onnx("exporting")
    from frame_wildlife.exporting import write_onnx

    trained = frame.load(run, plugins=plugins or ())
    difference = write_onnx(trained, out, overwrite=overwrite, exact_positions=exact_positions)
    print(f"Wrote {out}; onnxruntime differs from PyTorch by at most {difference:.1e}")


COMMANDS = {"export": export}
