"""Every shipped recipe goes through `frame export`, at the smallest size."""

import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import frame

pytest.importorskip("onnxruntime")

SHIPPED = [
    each for each in frame.Registry().entries("recipe") if each.plugin.name == "frame-wildlife"
]
EXTRAS = {"clip": "open_clip", "unireid": "open_clip", "maxent": "elapid"}
PRIVATE = "anna-keeps-this-to-herself"


@pytest.mark.parametrize("name", [each.name for each in SHIPPED])
def test_a_recipe_exports_to_a_file_with_no_path(name, cli, tmp_path):
    if any(word in name and not find_spec(module) for word, module in EXTRAS.items()):
        pytest.skip("it needs an extra")
    recipe, settings = frame.resolve(name, profile="smoke"), ["observers=null"]
    if recipe["train"]["epochs"]:
        settings += ["train.epochs=1", "train.sampler.batches=1"]
    if recipe["data"].get("folds"):  # Each fold is the same graph again.
        settings += ["data.folds=0"]
    if recipe["model"].get("backbone", {}).get("blocks"):
        settings += ["model.backbone.blocks=1"]
    run = frame.run(name, settings, profile="smoke", out=tmp_path / PRIVATE)
    result = cli("export", run.folder, "--out", out := tmp_path / "model.onnx")
    assert result.code == 0, result.err
    content = out.read_bytes()
    for word in (PRIVATE, sys.prefix, str(Path(frame.__file__).parent), "site-packages", '.py"'):
        assert word.encode() not in content
