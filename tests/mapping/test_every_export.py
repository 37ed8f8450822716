"""Every shipped recipe goes through `frame export`, at the smallest size.

Many differ only in how they train. Tracing is slow, so each graph is exported once.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

import frame

pytest.importorskip("onnxruntime")

SHIPPED = [
    each for each in frame.Registry().entries("recipe") if each.plugin.name == "frame-wildlife"
]
EXTRAS = {"clip": "open_clip", "unireid": "open_clip", "maxent": "elapid"}
PRIVATE = "anna-keeps-this-to-herself"


class Operations(TorchDispatchMode):
    """Notes each operation with its arguments, of which a tensor counts by its shape."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.seen.append(
            repr((func, tree_map_only(torch.Tensor, torch.Tensor.size, (args, kwargs))))
        )
        return func(*args, **(kwargs or {}))


def graph_of(run):
    _, batch = next(frame.infer(run.model, run.open(None), range(2)))
    with torch.no_grad(), Operations() as operations:
        outputs = run.model(batch)
    return (run.recipe["model"]["use"], *outputs, *operations.seen)


@pytest.fixture(scope="module")
def exported():
    return set()


@pytest.mark.parametrize("name", [each.name for each in SHIPPED])
def test_a_recipe_exports_to_a_file_with_no_path(name, cli, tmp_path, exported):
    if any(word in name and not find_spec(module) for word, module in EXTRAS.items()):
        pytest.skip("it needs an extra")
    recipe, settings = frame.resolve(name, profile="smoke"), ["observers=null"]
    if recipe["train"]["epochs"]:
        settings += ["train.epochs=1", "train.sampler.batches=1"]
    if recipe["data"].get("folds"):  # Each fold is the same graph again.
        settings += ["data.folds=0"]
    members = recipe["model"].get("members", {})
    models = {"model": recipe["model"]} | {f"model.members.{k}": v for k, v in members.items()}
    for key, model in models.items():  # Each block is the same graph again.
        if model.get("backbone", {}).get("name") == "test_vit":
            settings += [f"{key}.backbone.blocks=1"]
    if len(recipe["model"].get("branches", ())) > 1 and name != "base/species":
        settings += ["model.branches=[rgb]"]  # Each branch is the same graph again.
    if recipe["evaluator"]["use"] == "retrieval":  # A search is slow, and no part of the model.
        settings += ["evaluator={marks: false, fit_clues: false}"]
        settings += [f"evaluator.{key}=null" for key in ("search", "matcher")]
    run = frame.run(name, settings, profile="smoke", out=tmp_path / PRIVATE)
    if (graph := graph_of(run)) in exported:
        return
    result = cli("export", run.folder, "--out", out := tmp_path / "model.onnx")
    assert result.code == 0, result.err
    content = out.read_bytes()
    for word in (PRIVATE, sys.prefix, str(Path(frame.__file__).parent), "site-packages", '.py"'):
        assert word.encode() not in content
    exported.add(graph)
