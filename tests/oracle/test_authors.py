"""`--profile paper,authors` against one training step that record.py took of the authors' code."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from oracle import setting

import frame

RECORDED = json.loads(Path(__file__).with_name("recorded.json").read_text(encoding="utf-8"))
THEIRS = {
    "backbone.model.": "base.",
    "slots": "base.pos_embed_1",
    "neck.norm": "bottleneck",
    "neck.classifier": "classifier",
    "view_neck.norm": "bottleneck_1",
    "view_neck.classifier": "classifier_1",
}
SLOTS = 221


def their_name(name):
    return next(name.replace(a, b) for a, b in THEIRS.items() if name.startswith(a))


@pytest.fixture(scope="module")
def step():
    tiny = {"name": "vit_tiny_patch16_224", "weights": "random", "drop_path": 0}
    recipe = frame.resolve("adafreq", {"model.backbone": tiny}, profile="paper,authors")
    registry, photos = frame.Registry(), setting.photos().double()
    offered = {"shapes": {"rgb": photos.shape[1:]}, "classes": setting.CLASSES}
    model = registry.build("model", recipe["model"], registry=registry, **offered).double().train()
    trained = {their_name(n): p for n, p in model.named_parameters() if p.requires_grad}
    for name, tensor in trained.items():
        shape = (1, SLOTS, setting.WIDTH) if name == "base.pos_embed_1" else tensor.shape
        values = setting.weight(name, shape).flatten()
        tensor.data.view(-1)[: len(values)] = values

    draws = torch.tensor(RECORDED["shares"])[:, None], torch.tensor(RECORDED["centres"])
    view = registry.build("augmentation", recipe["augment"]["frequency"]).view(photos, *draws)
    tensors = model({"rgb": photos, "rgb_hf": view}) | {"label": setting.LABELS}
    loss = 0
    for term in recipe["losses"].values():
        weight, inputs = term.pop("weight"), term.pop("inputs")
        assert not term.pop("ramp_epochs")
        loss += weight * registry.build("loss", term)(*(tensors[key] for key in inputs))
    loss.backward()
    gradients = {name: each.grad for name, each in trained.items()}
    gradients["base.pos_embed_1"] = gradients["base.pos_embed_1"][:SLOTS]
    return SimpleNamespace(view=view, kept=tensors["kept"], loss=loss.item(), gradients=gradients)


def departure(name, tensor, recorded):
    """As a share of the tensor's length. No loss feels the last norm's bias, which has none."""
    return abs(np.subtract(setting.probed(name, tensor), recorded)).max() / max(recorded[0], 1e-9)


def test_the_backbone_sees_the_same_views(step):
    assert departure("views", 2 * step.view - 1, RECORDED["views"]) < 1e-4


def test_the_same_patches_are_kept(step):
    assert step.kept.tolist() == RECORDED["kept"]


def test_the_loss_is_the_same(step):
    assert step.loss == pytest.approx(RECORDED["loss"], abs=1e-4)


def test_the_same_weights_get_the_same_gradients(step):
    prefix = "gradient of "
    theirs = {k.removeprefix(prefix): v for k, v in RECORDED.items() if k.startswith(prefix)}
    assert step.gradients.keys() == theirs.keys()
    found = {name: departure(name, step.gradients[name], theirs[name]) for name in theirs}
    assert {name: each for name, each in found.items() if each > 1e-4} == {}
