"""Keeping sites and the user's paths out of an ONNX file, which is made to be passed on."""

import json
from typing import Any

import torch

import frame
from frame_wildlife.observations import POSITION
from frame_wildlife.observations.coarsening import SHARED_KM
from frame_wildlife.tables.splits import KM_PER_DEGREE

FEW_ROWS = 20  # The mean and deviation of fewer positions say much of each.


def require_no_sites(run: frame.Run) -> None:
    """Refuse a run from before `data.position_km` whose weights or facts locate its sites."""
    statistics = run.facts.get("context_statistics")
    if not statistics or "position_km" in run.recipe["data"]:
        return
    rows = json.loads((run.folder / "model.json").read_bytes()).get("rows", FEW_ROWS)
    spans = [statistics[name]["max"] - statistics[name]["min"] for name in POSITION]
    spreads = [min(span, statistics[n]["std"]) for n, span in zip(POSITION, spans, strict=True)]
    if "presences" in run.facts:
        reason = "its weights may hold its training sites"
    elif rows < FEW_ROWS or max(spreads) * KM_PER_DEGREE < SHARED_KM:
        reason = f"its mean position gives its sites away to within {SHARED_KM:g} km"
    else:
        return
    raise frame.FrameError(
        f"{run.folder} was trained by an earlier release, and {reason}. Train it again with"
        f" data.position_km={SHARED_KM:g}, or add --exact-positions for a file that you keep to"
        " yourself"
    )


def strip_origins(program: torch.onnx.ONNXProgram) -> None:
    """The exporter notes stack traces and source files on nodes, values and graphs."""
    model = program.model
    graphs: list[Any] = [model.graph, *model.graph.subgraphs(), *model.functions.values()]
    for graph in graphs:
        outputs = (value for node in graph for value in node.outputs)
        weights = getattr(graph, "initializers", {}).values()
        for each in (graph, *graph, *graph.inputs, *weights, *outputs):
            each.metadata_props.clear()
            each.doc_string = None
