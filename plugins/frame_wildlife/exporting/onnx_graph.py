"""Tracing a trained model into an ONNX file, and checking the file against the model."""

import json
import logging
import warnings
from collections import UserDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

import frame
from frame_wildlife.exporting.onnx_metadata import describe
from frame_wildlife.exporting.privacy import require_no_sites, strip_origins

OUTPUTS = ("embedding", "logits", "probability", "spread", "at_home")
WITHHELD = ("fold", "at_home")  # A dataset works these out, and a model can do without them.
TOLERANCE = 1e-4
CHECKED_BATCHES = (1, 3)


def write_onnx(
    run: frame.Run, out: str | Path, *, overwrite: bool = False, exact_positions: bool = False
) -> float:
    """Write the file, and give its largest difference from PyTorch on random inputs.

    An earlier release's run that would give away its sites is refused, unless `exact_positions`.
    """
    frame.check_output(out, _is_ours, inputs=run.registry.files, overwrite=overwrite)
    model, generator = run.model.cpu(), torch.Generator().manual_seed(0)

    def random_batch(size: int) -> frame.Batch:
        # An entry with no dimensions is a number such as the camera's.
        return {
            key: torch.rand(size, *shape, generator=generator)
            if shape
            else torch.zeros(size, dtype=torch.long)
            for key, shape in run.shapes.items()
            if key not in WITHHELD
        }

    example = _Watched(random_batch(2))  # The tracer would take a size of 1 for a constant.
    with torch.no_grad():
        given = model(example)
    inputs = [key for key in example if key in example.read]
    if "context" in inputs and not exact_positions:
        require_no_sites(run)
    outputs = [name for name in OUTPUTS if name in given] or list(given)
    graph = _Positional(model, inputs, outputs).eval()
    program = _trace(graph, tuple(example[key] for key in inputs))
    metadata = describe(run, inputs, outputs)
    program.model.metadata_props.update({key: json.dumps(each) for key, each in metadata.items()})
    quiet = onnxruntime.SessionOptions()
    quiet.log_severity_level = 4  # What it would log of an error is in the refusal.
    with frame.atomic(Path(out)) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
        with _refusing("onnxruntime cannot run this model"):
            session = onnxruntime.InferenceSession(scratch, quiet, ["CPUExecutionProvider"])
        return max(_difference(session, graph, random_batch(size)) for size in CHECKED_BATCHES)


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no other base.
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise frame.FrameError(f"{what}: {reason}") from error


def _is_ours(file: Path) -> bool:
    model = onnx.load(file, "protobuf", load_external_data=False)
    return {"preprocessing", "recipe"} <= {each.key for each in model.metadata_props}


class _Watched(UserDict[str, Tensor]):
    """A batch that notes which entries the model reads: those become the file's inputs."""

    def __init__(self, batch: frame.Batch) -> None:
        super().__init__(batch)
        self.read: set[str] = set()

    def __getitem__(self, key: str) -> Tensor:
        self.read.add(key)
        return super().__getitem__(key)


class _Positional(nn.Module):
    def __init__(self, model: nn.Module, inputs: list[str], outputs: list[str]) -> None:
        super().__init__()
        self.model, self.inputs, self.outputs = model, inputs, outputs

    def forward(self, tensors: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        given = self.model(dict(zip(self.inputs, tensors, strict=True)))
        # A copy keeps two names apart where a model gives one tensor under both.
        return tuple(given[name].clone() for name in self.outputs)


def _trace(graph: _Positional, example: tuple[Tensor, ...]) -> torch.onnx.ONNXProgram:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    quietly = warnings.catch_warnings(action="ignore")
    with _refusing("this model cannot be written as ONNX"), quietly, torch.no_grad():
        program = torch.onnx.export(
            graph,
            (example,),
            input_names=graph.inputs,
            output_names=graph.outputs,
            dynamic_shapes=(tuple({0: "batch"} for _ in example),),
            verbose=False,
        )
    assert program
    strip_origins(program)
    if any(isinstance(each.shape and each.shape[0], int) for each in program.model.graph.inputs):
        raise frame.FrameError(
            "this model's code fixes the batch size; in its forward, write x.shape[0] for len(x)"
        )
    return program


@torch.no_grad()
def _difference(
    session: onnxruntime.InferenceSession, graph: _Positional, batch: frame.Batch
) -> float:
    with _refusing("onnxruntime cannot run this model"):
        found = session.run(graph.outputs, {key: batch[key].numpy() for key in graph.inputs})
    expected = graph(tuple(batch[key] for key in graph.inputs))
    largest = 0.0
    for name, ours, theirs in zip(graph.outputs, expected, found, strict=True):
        gap = float(np.abs(ours.numpy() - theirs).max())
        if not gap <= TOLERANCE * max(1, float(ours.abs().max())):
            raise frame.FrameError(
                f"onnxruntime's '{name}' differs from PyTorch's by {gap:.1e}; nothing was written"
            )
        largest = max(largest, gap)
    return largest
