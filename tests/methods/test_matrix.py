"""Selectors, fusions, views and heads combine, on photos and on species."""

from functools import cache

import pytest
import torch

import frame

REGISTRY = frame.Registry()
SELECTORS, FUSIONS = (
    [each.name for each in REGISTRY.entries(kind) if each.plugin.name == "frame-wildlife"]
    for kind in ("selector", "fusion")
)
CHANGES = [
    *(("dvit_daf_b", f"model.late_fusion={{use: dynamic_mlp, variant: {v}}}") for v in "AB"),
    ("dvit_daf_b", "model.share_fusion=true"),
    ("adafreq", "model.select_in=every_pass"),
    ("adafreq", "model.head=geonet"),
    ("extensions/dvit_frequency", "model.select_in=last_pass"),
    ("extensions/dvit_frequency", "model.head=neck"),
]
SMALL = {
    "observers": None,
    "data.size": 32,
    "model.backbone.blocks": 2,
    "model.context": {"width": 8, "blocks": 0},
    "train": {"epochs": 1, "precision": "fp32", "sampler": {"batches": 2}},
    "train.optimizer.weight_decay": 0,  # A weight then moves only if a gradient reaches it.
}
PHOTOS = {"data": {"individuals": 6, "photos": 2, "context": True}}
CROSSED = {
    "photos": ("baselines/vit", PHOTOS),
    "photos with a view": ("adafreq", PHOTOS),
    "species": ("dvit_daf_b", {}),
    "species with a view": ("extensions/dvit_frequency", {}),
}


def train(recipe, out, *overrides, profile="smoke"):
    return frame.run(recipe, ["observers=null", *overrides], profile=profile, out=out)


def assert_every_weight_learns(recipe, overrides, out):
    first = {}

    def remember(objective):
        first.update({k: v.clone() for k, v in objective.model.named_parameters()})
        return frame.Step(objective)

    plugins = {"steps": {"remember": remember}}
    run = frame.run(recipe, [*overrides, "train.step=remember"], out=out, plugins=plugins)
    trained = {k: v for k, v in run.model.named_parameters() if v.requires_grad}
    assert [name for name, weight in trained.items() if torch.equal(weight, first[name])] == []
    assert all(0 <= score <= 1 for score in run.metrics["test"].values())
    return run


@cache
def small(case):
    recipe, more = CROSSED[case]
    return frame.resolve(recipe, SMALL | more, profile="smoke", sized=True)


@cache
def opened(case):
    offered = {"purpose": "train", "seed": 0, "fitted": None, "seen": None}
    return REGISTRY.build("dataset", small(case)["data"], **offered)


@pytest.mark.parametrize("fusion", FUSIONS)
@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("case", CROSSED)
def test_every_selector_trains_and_scores_with_every_fusion(
    case, selector, fusion, tmp_path, monkeypatch
):
    dataset = opened(case)  # Once for each case, since it would take a fifth of the time.
    monkeypatch.setattr("frame.config.schema.open_dataset", lambda *_: dataset)
    narrow = {"dynamic_mlp": {"inner": 8, "hidden": 4}, "daf_a": {"rank": 4}, "daf_b": {"rank": 4}}
    fusions = dict.fromkeys(
        ("block_fusion", "late_fusion"), {"use": fusion} | narrow.get(fusion, {})
    )
    recipe = small(case)
    recipe = recipe | {"model": recipe["model"] | fusions | {"selector": selector}}
    run = assert_every_weight_learns(recipe, [], tmp_path)
    built = {getattr(module, "frame_name", "") for module in run.model.modules()}
    assert {f"selector '{selector}'", f"fusion '{fusion}'"} <= built


@pytest.mark.parametrize(("recipe", "change"), CHANGES)
def test_one_key_swaps_a_component_and_every_weight_then_learns(recipe, change, tmp_path):
    photos = PHOTOS if recipe == "adafreq" else {}
    resolved = frame.resolve(
        recipe, SMALL | photos | {"train.optimizer.groups": None}, profile="smoke", sized=True
    )
    assert_every_weight_learns(resolved, [change], tmp_path)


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
    small += ["train.eval_batch=2"]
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
