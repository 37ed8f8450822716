"""A run that answers through ONNX Runtime with 8-bit weights, which is faster on a CPU."""

import json
import logging
from copy import copy
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import nn

import frame
from frame_wildlife.exporting.onnx_graph import write_onnx

MOST_LOSS = 0.01
"""Of the run's first score on its first split, such as mAP."""


def in_int8(run: frame.Run) -> frame.Run:
    """The same run with a quantised model. That is made and checked once, and kept in the cache."""
    with (run.folder / "model.safetensors").open("rb") as weights:
        digest = file_digest(weights, "sha256")
    digest.update(json.dumps([run.recipe["model"], run.shapes, onnxruntime.__version__]).encode())
    file, fast = frame.cache_folder("int8") / f"{digest.hexdigest()[:24]}.onnx", copy(run)
    if not file.exists():
        with TemporaryDirectory() as folder, frame.atomic(file) as scratch:
            write_onnx(run, whole := Path(folder, "model.onnx"), exact_positions=True)
            _quantise(whole, scratch)
            fast.model = _Session(scratch)
            _require_same_scores(run, fast)
    fast.model = _Session(file)
    return fast


def _quantise(whole: Path, out: Path) -> None:
    # Without VNNI, products of full 8-bit numbers overflow, and so the weights get 7 bits.
    narrow = not torch.cpu._is_vnni_supported()
    model = onnx.load(whole)
    del model.graph.value_info[:]  # The quantiser transposes weights, and then trips on these.
    logging.disable(logging.WARNING)
    try:
        quantize_dynamic(model, out, ["MatMul"], per_channel=True, reduce_range=narrow)
    finally:
        logging.disable(logging.NOTSET)


def _require_same_scores(run: frame.Run, fast: frame.Run) -> None:
    try:
        scores = fast.evaluate()
        split, own = next(iter(run.metrics.items()))
    except (frame.FrameError, StopIteration) as error:
        raise frame.FrameError(
            f"--int8 is first checked against the run's own scores, on its own data: {error}"
        ) from error
    name = next(iter(own))
    moved = f"{name} on '{split}' goes from {own[name]:.4f} to {scores[split][name]:.4f} in int8"
    if abs(scores[split][name] - own[name]) > MOST_LOSS:
        raise frame.FrameError(f"{moved}, by more than {MOST_LOSS}; leave out --int8")
    frame.note(f"{moved}.")


class _Session(nn.Module):
    def __init__(self, file: Path) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = frame.thread_count()
        # Idle threads that spin would take the cores from decoding the next photos.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])

    def forward(self, batch: frame.Batch) -> frame.Batch:
        inputs = {each.name: batch[each.name].numpy() for each in self.session.get_inputs()}
        names = [each.name for each in self.session.get_outputs()]
        return dict(zip(names, map(torch.from_numpy, self.session.run(names, inputs)), strict=True))
