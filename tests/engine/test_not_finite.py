"""A NaN is planted in each kind of component, and must be named with its sample."""

import re

import pytest
import torch
from torch import nn

import frame
from frame.files.tensors import load_state
from frame.training import loop

BAD_ROW = 9


class Poison(torch.autograd.Function):
    """Sound on the way forward."""

    @staticmethod
    def forward(ctx, x, bad):
        ctx.bad = bad
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return spoilt(gradient, ctx.bad), None


def spoilt(x, bad, value=torch.nan):
    return torch.where(bad.reshape(*bad.shape, *[1] * (x.ndim - bad.ndim)), value, x)


class Planted(nn.Module):
    """It spoils the third sample of each batch, from the second epoch on."""

    def __init__(self, *, backward: bool = False):
        super().__init__()
        self.backward, self.begun = backward, False

    def set_progress(self, progress):
        self.begun = progress.epoch > 0

    def spoil(self, x):
        bad = (torch.arange(len(x)) == 2) & self.begun
        return Poison.apply(x, bad) if self.backward else spoilt(x, bad, -torch.inf)


class Selector(Planted):
    def forward(self, patches, attention):
        gate = self.spoil(patches[:, :4, 0]) * 0
        return frame.Selection(torch.arange(4).expand(len(patches), -1), gate)


class Fusion(Planted):
    def forward(self, x, context):
        return self.spoil(x + context[:, None, :1])


class Loss(Planted):
    def forward(self, logits):
        return self.spoil(logits).mean()


class Darken:
    def __init__(self, *, per_sample: bool):
        self.per_sample = per_sample

    def __call__(self, batch):
        return batch | {"x": spoilt(batch["x"], batch["index"] == BAD_ROW)}


PLUGIN = {
    "selectors": {"planted": Selector},
    "fusions": {"planted": Fusion},
    "losses": {"planted": Loss},
    "augmentations": {"darken": Darken},
}


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize(
    ("key", "named"),
    [
        ("model.selector", "selector 'planted' (model.branches.rgb.selector)"),
        ("model.block_fusion", "fusion 'planted' (model.branches.rgb.fusions.paths.0.fusion)"),
        ("losses.mine", "loss 'planted' (losses.mine)"),
    ],
)
def test_the_component_and_the_sample_are_named(key, named, backward, tmp_path):
    seen = []
    settings = {
        "model": {"branches": ["rgb"], "selector": "attention_share", "fusion_blocks": [0]},
        key: {"use": "planted", "backward": backward},
        "augment.spy": "spy",
    }
    settings |= {"losses.mine.inputs": ["logits"]} if key == "losses.mine" else {}
    own = {**PLUGIN, "augmentations": {"spy": lambda: lambda b: seen.append(b["index"]) or b}}
    with pytest.raises(frame.FrameError) as raised:
        frame.run("dvit_daf_b", settings, profile="smoke", out=tmp_path, plugins=own)
    sample = (tmp_path / "split.csv").read_text().splitlines()[1 + seen[-1][2]].split(",")[0]
    said = str(raised.value)
    assert "at step 1 of epoch 2" in said and "optimizer.lr" not in said
    assert f"began in the {'gradient' if backward else 'output'} of the {named}" in said
    if (key, backward) == ("losses.mine", False):  # Its value and its gradient tell no sample.
        assert "in the batch of" in said and sample in said
    else:
        assert said.endswith(f"for the sample {sample}.")


@pytest.mark.parametrize("per_sample", [False, True])
def test_an_augmentation_is_named_and_the_checkpoint_stays_sound(per_sample, toy_plugin, tmp_path):
    settings = {"augment.mine": {"use": "darken", "per_sample": per_sample}}
    settings |= {"train.checkpoint_minutes": 0, "train.workers": 1, "train.sampler.batch_size": 4}
    expected = f"the augmentation 'darken' (augment.mine), for the sample {BAD_ROW}."
    with pytest.raises(frame.FrameError, match=re.escape(expected)):
        frame.run("toy", settings, out=tmp_path, plugins=[toy_plugin, PLUGIN])
    weights = load_state(tmp_path / "resume.safetensors")["weights"]
    assert all(each.isfinite().all() for each in weights.values())


@pytest.mark.parametrize("fused", [True, False])
def test_a_late_look_still_finds_the_first_step(fused, toy_plugin, tmp_path, monkeypatch):
    """On an accelerator, steps go on until the next look. They must leave the weights alone."""
    settings = {"augment.mine": {"use": "darken", "per_sample": False}, "train.optimizer": "own"}
    own = {
        "optimizers": {"own": lambda parameters: torch.optim.Adam(parameters.values(), fused=fused)}
    }
    said = []
    for steps in (1, 50):
        monkeypatch.setitem(loop.STEPS_BETWEEN_CHECKS, "cpu", steps)
        with pytest.raises(frame.FrameError, match="darken") as raised:
            frame.run(
                "toy", settings, out=tmp_path / str(steps), plugins=[toy_plugin, PLUGIN | own]
            )
        said.append(str(raised.value))
    assert said[0] == said[1] and re.search("step [234] of epoch 1", said[0])


def test_the_data_is_named_by_check_too(toy_plugin, monkeypatch):
    points = frame.Registry([toy_plugin]).find("dataset", "points").load()
    read = points.__getitem__
    monkeypatch.setattr(
        points,
        "__getitem__",
        lambda self, row: read(self, row) | {"x": self.x[row] / (row != BAD_ROW)},
    )
    with pytest.raises(frame.FrameError, match=f"began in the data, for the sample {BAD_ROW}."):
        frame.check("toy", ["train.sampler.batch_size=72"], plugins=[toy_plugin])
