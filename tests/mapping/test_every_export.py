"""Every shipped recipe goes through `frame export`, at the smallest size.

Tracing is slow, and most recipes share most of their code. So a few are traced that between them
run every operation, on every line, that any recipe runs. The others are held to adding none.
"""

import json
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import frame

pytest.importorskip("onnxruntime")
from frame_wildlife.exporting.onnx_graph import WITHHELD
from frame_wildlife.exporting.onnx_metadata import describe

SHIPPED = [
    each for each in frame.Registry().entries("recipe") if each.plugin.name == "frame-wildlife"
]
EXTRAS = {"clip": "open_clip", "unireid": "open_clip", "maxent": "elapid"}
PROJECT = tuple(str(Path(frame.__file__).parents[1] / each) for each in ("frame", "plugins"))
PRIVATE = "anna-keeps-this-to-herself"


class Operations(TorchDispatchMode):
    """Notes each operation, with the line of the project that led to it."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        caller = sys._getframe()
        while caller.f_back and not caller.f_code.co_filename.startswith(PROJECT):
            caller = caller.f_back
        self.seen.add((func, caller.f_code.co_filename, caller.f_lineno))
        return func(*args, **(kwargs or {}))


def operations_of(run):
    _, batch = next(frame.infer(run.model, run.open(None), range(2)))
    with torch.no_grad(), Operations() as operations:
        run.model({key: each for key, each in batch.items() if key not in WITHHELD})
    return operations.seen | {run.recipe["model"]["use"]}


def smallest(name, out):
    recipe, settings = frame.resolve(name, profile="smoke"), ["observers=null"]
    if recipe["train"]["epochs"]:
        settings += ["train.epochs=1", "train.sampler.batches=1"]
    if recipe["data"].get("folds"):  # Each fold is the same graph again.
        settings += ["data.folds=0"]
    members = recipe["model"].get("members", {})
    if name == "suitability":  # Each level of a tree is the same graph again.
        settings += ["model.members.forest.depth=1"]
    elif name == "suitability_dvit":  # Its other members, and their twins, are those above.
        settings += [f"model.members.{key}=null" for key in members if key != "network"]
        settings += ["model.weights=null", "model.home_weights=null", "data.home=false"]
    elif name == "baselines/random_forest":  # Its trees are as deep as the data is large.
        settings += ["data.observations=90"]
    models = {"model": recipe["model"]} | {f"model.members.{k}": v for k, v in members.items()}
    for key, model in models.items():  # Each block is the same graph again.
        if model.get("backbone", {}).get("name") == "test_vit":
            settings += [f"{key}.backbone.blocks=1"]
    if len(recipe["model"].get("branches", ())) > 1 and name != "base/species":
        settings += ["model.branches=[rgb]"]  # Each branch is the same graph again.
    if recipe["evaluator"]["use"] == "retrieval":  # A search is slow, and no part of the model.
        settings += ["evaluator={marks: false, fit_clues: false}"]
        settings += [f"evaluator.{key}=null" for key in ("search", "matcher")]
    return frame.run(name, settings, profile="smoke", out=out)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    lacking = [word for word, module in EXTRAS.items() if not find_spec(module)]
    names = [each.name for each in SHIPPED if not any(word in each.name for word in lacking)]
    return {name: smallest(name, tmp_path_factory.mktemp("run") / PRIVATE) for name in names}


@pytest.fixture(scope="module")
def traced(runs):
    """The recipe that adds the most is taken, until none adds anything."""
    left, chosen = {name: operations_of(run) for name, run in runs.items()}, []
    while any(left.values()):
        chosen.append(best := max(left, key=lambda name: len(left[name])))
        left = {name: each - left[best] for name, each in left.items()}
    with pytest.MonkeyPatch.context() as patch:  # torch takes a second to list its translations.
        registry = pytest.importorskip("torch.onnx._internal.exporter._registration").ONNXRegistry
        patch.setattr(registry, "from_torchlib", staticmethod(cache(registry.from_torchlib)))
        yield chosen


@pytest.mark.parametrize("name", [each.name for each in SHIPPED])
def test_a_recipe_exports_to_a_file_with_no_path(name, cli, tmp_path, runs, traced):
    if name not in runs:
        pytest.skip("it needs an extra")
    if name in traced:
        result = cli("export", runs[name].folder, "--out", out := tmp_path / "model.onnx")
        assert result.code == 0, result.err
        content = out.read_bytes()
    else:  # Beside the graph, this is all that a file holds.
        content = json.dumps(describe(runs[name], list(runs[name].shapes), [])).encode()
    for word in (PRIVATE, sys.prefix, str(Path(frame.__file__).parent), "site-packages", '.py"'):
        assert word.encode() not in content
