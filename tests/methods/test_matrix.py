"""Every selector and fusion trains in the papers' methods, by changing one key."""

import pytest
import torch

import frame

SELECTORS = ["attention_topk", "attention_share", "learnable", "scorer", "random", "block", "grid"]
SELECTORS += ["central"]
FUSIONS = ["concat", "add", "multiply", "dynamic_mlp", "daf_a", "daf_b"]
CHANGES = [
    *((r, f"model.selector.use={s}") for r in ("adafreq", "dvit_daf_b") for s in SELECTORS),
    *(("dvit_daf_b", f"model.{at}_fusion.use={f}") for at in ("block", "late") for f in FUSIONS),
    *(("dvit_daf_b", f"model.late_fusion={{use: dynamic_mlp, variant: {v}}}") for v in "AB"),
    ("dvit_daf_b", "model.share_fusion=true"),
]


def train(recipe, out, *overrides, profile="smoke"):
    return frame.run(recipe, ["observers=null", *overrides], profile=profile, out=out)


@pytest.mark.parametrize(("recipe", "change"), CHANGES)
def test_one_key_swaps_a_component_and_every_weight_then_learns(recipe, change, tmp_path):
    # With no decay, a weight moves only if a gradient reaches it.
    settings = (change, "train.optimizer.weight_decay=0")
    run = train(recipe, tmp_path, *settings, "train.epochs=1")
    pairs = zip(run.untrained().named_parameters(), run.model.parameters(), strict=True)
    assert [name for (name, old), new in pairs if old.requires_grad and torch.equal(old, new)] == []


@pytest.mark.parametrize("recipe", ["adafreq", "dvit_daf_b"])
def test_the_untrained_model_is_that_of_a_run_of_no_epochs(recipe, tmp_path):
    run = train(recipe, tmp_path, "train.epochs=0")
    torch.testing.assert_close(run.untrained().state_dict(), run.model.state_dict(), rtol=0, atol=0)


def test_an_extra_attention_pass_blocks_no_gradient_under_autocast(tmp_path):
    settings = ("model.selector=attention_topk", "train.precision=bf16")
    settings += ("train.optimizer.weight_decay=0",)
    run = train("dvit_daf_b", tmp_path, *settings, "train.epochs=1")
    models = run.untrained(), run.model
    weights = [model.branches["rgb"].backbone.model.blocks[0].mlp.fc1.weight for model in models]
    assert not torch.equal(*weights)


@pytest.mark.parametrize("recipe", ["adafreq", "dvit_daf_b"])
def test_the_same_seed_gives_the_same_run_and_another_does_not(recipe, tmp_path):
    runs = [train(recipe, tmp_path / str(n), f"seed={seed}") for n, seed in enumerate((3, 3, 4))]
    weights = [(run.folder / "model.safetensors").read_bytes() for run in runs]
    assert runs[0].metrics == runs[1].metrics
    assert weights[0] == weights[1] != weights[2]


# Each paper's main recipe runs at full depth. The others differ in nothing that depth would show.
@pytest.mark.parametrize(
    ("recipe", "profile", "blocks"),
    [
        ("adafreq", "paper", None),
        ("adafreq", "paper,authors", 2),
        ("baselines/vit", "paper", 2),
        ("dvit_daf_b", "paper", None),
        ("dvit_daf_a", "paper", 2),
    ],
)
def test_the_paper_profiles_take_a_step_at_a_small_batch(recipe, profile, blocks, capsys):
    if recipe.startswith("dvit"):
        small = ["data.observations=200", "train.sampler.batch_size=2", "train.accumulate=1"]
    else:
        small = ["data.individuals=12", "data.photos=6"]
        small += ["train.sampler.identities=2", "train.sampler.per_identity=1"]
    if blocks:
        small += [f"model.backbone.blocks={blocks}"]
    frame.check(recipe, small, profile=profile)
    out, err = capsys.readouterr()
    assert "Stage 'train' works" in out
    assert "weights from the hub" in err


def test_an_evaluator_that_does_not_fit_the_data_stops_the_run_before_it_trains(tmp_path):
    with pytest.raises(frame.FrameError, match="the data has no column 'camera'"):
        train("baselines/vit", tmp_path / "run", "evaluator.exclude_same=camera")
    assert not (tmp_path / "run").exists()
