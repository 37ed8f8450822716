"""What `frame check` and `frame run` say before the first step."""

from pathlib import Path

import pytest
import torch

import frame

PLUGIN = """
import torch
import frame

class ByEdges(torch.nn.Module):
    reads = ("rgb_hf",)

    def forward(self, patches, attention, edges):
        strength = torch.nn.functional.avg_pool2d(edges[:, 0], 16).flatten(1)
        return frame.Selection(strength.topk(4).indices)

def frame_selectors():
    return {"by_edges": ByEdges}
"""
SMOKE = ["--profile", "smoke"]
EQUILIBRIUM = "losses.e={use: equilibrium, inputs: [tokens, view_tokens, present]}"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_selector_that_reads_what_only_training_has_is_named_with_the_augmentation(command, cli):
    Path("edges.py").write_text(PLUGIN)
    settings = ("model.selector=by_edges", "augment.f={use: fft_mix}", "--plugin", "edges.py")
    result = cli(command, "dvit_daf_b", *SMOKE, *settings)
    assert result.code == 2 and not Path("runs").exists()
    assert "model.selector reads 'rgb_hf'" in result.err and "augment.f writes" in result.err


@pytest.mark.parametrize(
    ("command", "settings", "message"),
    [
        ("check", ["augment.f={use: fft_mix}"], "augment.f: would change nothing"),
        ("run", ["augment.f={use: fft_mix}"], "no loss depends on 'rgb_hf'"),
        ("check", ["augment.f=fft_mix", "model.view=rgb_hf"], "no loss depends on 'rgb_hf'"),
        ("check", ["model.view=rgb_hf"], "no augmentation writes 'rgb_hf'"),
        ("check", ["model.view_positions=true"], "there is no `view`"),
        (
            "check",
            [
                "model.branches=[rgb]",
                "augment.n={use: kornia, keys: [nir], transforms: {RandomInvert: {p: 1}}}",
            ],
            "augment.n: would change nothing",
        ),
    ],
)
def test_what_no_loss_depends_on_is_refused(command, settings, message, cli):
    result = cli(command, "dvit_daf_b", *SMOKE, *settings)
    assert (result.code, message in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["dvit_daf_b", "model.view=rgb_hf", "augment.f=fft_mix", EQUILIBRIUM],
        ["adafreq", "model.block_fusion=daf_b"],
        # An inherited augmentation may be left idle, as by an ablation.
        [
            "adafreq",
            *(f"losses.{n}.weight=0" for n in ("view_identity", "view_triplet", "equilibrium")),
        ],
    ],
)
def test_the_same_parts_pass_where_they_fit(arguments, cli):
    result = cli("check", *arguments, *SMOKE)
    assert result.code == 0, result.err


class Late(torch.nn.Module):
    """Reads `extra` only in the second half, and through a weight that starts at zero."""

    def __init__(self):
        super().__init__()
        self.linear, self.gain = torch.nn.Linear(6, 4), torch.nn.Parameter(torch.zeros(()))
        self.late = False

    def set_progress(self, progress):
        self.late = progress.fraction > 0.5

    def forward(self, batch):
        x = batch["x"] + (self.gain * batch["extra"] if self.late and "extra" in batch else 0)
        return {"embedding": x, "logits": self.linear(x)}


class Broken:
    def update(self, outputs, batch):
        self.last = outputs["logits"]

    def compute(self):
        return {"score": self.last[0, 99]}


def test_an_input_that_is_read_late_and_with_no_effect_at_first_is_not_taken_for_idle(toy_plugin):
    own = {
        "models": {"late": Late},
        "augmentations": {"extra": lambda: lambda b: b | {"extra": -b["x"]}},
    }
    assert frame.check("toy", ["model=late", "augment.e=extra"], plugins=[toy_plugin, own]) == []
    with pytest.raises(frame.FrameError, match="no loss depends on 'extra'"):
        frame.check("toy", ["augment.e=extra"], plugins=[toy_plugin, own])


def test_check_tries_the_evaluator_to_its_end(toy_plugin):
    with pytest.raises(frame.FrameError, match=r"(?s)would train, and then fail.*IndexError"):
        frame.check(
            "toy", ["evaluator=broken"], plugins=[toy_plugin, {"evaluators": {"broken": Broken}}]
        )


def test_only_the_named_split_is_scored_and_a_split_can_keep_its_own_seed(toy):
    with pytest.raises(frame.FrameError, match="the data has no split 'val'"):
        toy("train.score_only=val")
    settings = [
        "train.epochs=0",
        "data.val=0.3",
        "train.score_only=val",
        "observers.report.examples=1",
    ]
    runs = [
        frame.run("baselines/vit", [*settings, *more], profile="smoke", out=str(n))
        for n, more in enumerate(
            [["seed=1"], ["seed=2", "split_seed=1", "observers=null"], ["seed=2", "observers=null"]]
        )
    ]
    first, kept, other = ((run.folder / "split.csv").read_bytes() for run in runs)
    assert first == kept != other and runs[0].metrics != runs[1].metrics
    assert list(runs[0].metrics) == ["val"] and Path("0/report.html").exists()


class Remember:
    """Mixes each batch with the one before."""

    before = 0

    def __call__(self, batch):
        mixed, self.before = batch["x"] + 0.1 * self.before, batch["x"].mean(0)
        return batch | {"x": mixed}


def test_the_trial_with_nan_leaves_none_in_an_augmentation_that_remembers(toy_plugin):
    plugins = [toy_plugin, {"augmentations": {"remember": Remember}}]
    settings = ["augment={a: remember, b: remember}", "train.epochs=1"]
    assert frame.run("toy", settings, out="run", plugins=plugins).metrics["test"]["top1"] > 0.25
