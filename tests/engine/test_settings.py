"""A setting takes effect or is refused, and a mistake in one gets a plain message."""

import pytest
import torch

import frame
from frame.config.schema import load_sized
from frame.training.assemble import assemble
from frame.training.stage import StageRunner

STAGED = ["--profile=staged", "stages.all={epochs: 1, losses: [triplet]}"]
EXTRA_LOSS = "losses.extra={use: cross_entropy, inputs: [logits, label]}"
CROP = "augment.photo.transforms.RandomCrop={{height: {0}, width: {0}, p: {1}}}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train.validate_every=1"], "train.validate_every: scores the split 'val'"),
        (["train.other_optimizers.x={use: sgd, lr: 1}"], "only a `step` uses them"),
        ([*STAGED, "train.epochs=9"], "train.epochs: would change nothing"),
        ([*STAGED, EXTRA_LOSS], "add it to stages.all.losses"),
        (["train.augment=[jitter]", "augment.more=jitter"], "add it to train.augment"),
        (["train.clip_norm=true"], "train.clip_norm: should be a number, not true"),
        (["sized_for.heading=any"], "no rule asks for it"),
        (["--nproc=2", "--nproc=1"], "--nproc is given 2 times"),
        (["--data=.", "data.path=.."], "the data is already given"),
        (["--data=~nobody-here/a"], "no such file or folder"),
        (["init=~nobody-here/a"], "is no finished run"),
        (["losses={a.b: {use: cross_entropy, inputs: [logits, label]}}"], "has no dot"),
        (["losses.class.inputs=[label, logits]"], "losses.class failed on label [16], logits"),
        (["train.sampler.batch_size=1", "model.norm=true"], "size under train.sampler"),
        (["model={use: two_pass, backbone: {use: timm, name: test_vit}}"], "data has no 'rgb'"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_setting_that_cannot_take_effect_is_refused(
    arguments, message, cli, toy_plugin, tmp_path
):
    result = cli("run", "toy", "--plugin", toy_plugin, "--out", tmp_path, *arguments)
    assert (result.code, message in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (['train.optimizer.groups.b0={match: "*blocks.0.*", lr: 0.5}'], "earlier group 'backbone'"),
        (["model.backbone={name: test_resnet, frozen: 2}"], "frozen: would change nothing"),
        (["model.backbone={name: test_resnet, attention: rollout}"], "no plain transformer"),
        (["model.backbone={name: vgg11, drop_path: 0.1}"], "vgg11 has no `drop_path`"),
        (["model.backbone.name=~nobody-here/a"], "no model"),
        ([CROP.format(500, 1)], "Crop less"),
        ([CROP.format(32, 1)], r"the model failed on rgb \[4, 3, 32, 32\]"),
        ([CROP.format(32, 0.5)], "must have the same shapes"),
        (["augment.photo.keys=[label]"], "an augmentation failed"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_so_is_one_of_a_method(overrides, message):
    with pytest.raises(frame.FrameError, match=message):
        frame.check("baselines/vit", overrides, profile="smoke")


def test_a_setting_that_a_later_one_leaves_idle_is_no_mistake_and_its_saved_recipe_trains(toy):
    run = toy(EXTRA_LOSS, "train.losses=[class]", "train.epochs=1")
    again = frame.run(run.recipe, out=run.folder.with_name("again"), plugins=run.registry.sources)
    assert again.metrics == run.metrics
    inherited = ["model.backbone={name: test_resnet, weights: random}", "train.sampler.batches=1"]
    frame.check("baselines/vit", ["data={individuals: 12, photos: 6, size: 32}", *inherited])


def test_a_run_that_has_begun_is_not_refused_for_its_idle_settings(toy_plugin):
    idle = ["train.validate_every=1", "train.optimizer.groups={body: {lr: 1}, body.0: {lr: 2}}"]
    registry = frame.Registry([toy_plugin])
    recipe, dataset = load_sized(registry, "toy", idle, None, None)
    parts = assemble(recipe, registry, dataset, torch.device("cpu"), resuming=True)
    assert StageRunner(parts, 0, "train", recipe.train).rate == 1


def test_a_loss_may_have_the_name_of_a_modules_method(toy):
    assert toy(EXTRA_LOSS.replace("extra", "forward"), "train.epochs=1").metrics


def test_repeated_profiles_all_apply(cli, toy_plugin):
    shown = cli("show", "toy", "--plugin", toy_plugin, "--profile=staged", "--profile=stateful").out
    assert "model.body.*" in shown and "dropout: 0.2" in shown
