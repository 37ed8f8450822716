"""`frame export`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import frame
from frame_plugins.commands.arguments import Plugins, RunFolder


def export(
    run: RunFolder,
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    plugins: Plugins = None,
) -> None:
    """Write a trained model as ONNX, for any batch size, with its labels and preprocessing."""
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise frame.FrameError("exporting needs ONNX; run: pip install 'frame-wildlife[onnx]'")
    from frame_plugins.commands.onnx_graph import write_onnx

    difference = write_onnx(frame.load(run, plugins=plugins or ()), out)
    print(f"Wrote {out}; onnxruntime differs from PyTorch by at most {difference:.1e}")
