"""A profile reaches the component that it was written for, inside one that wraps it."""

import pytest
from torch import nn

import frame

Backbone = frame.Factory[frame.Backbone]
SMALL = {"use": "timm", "name": "facebook/dinov2-small", "blocks": 8}


def wrapper(channels, size, *, inner: Backbone = SMALL):
    return inner(channels=channels, size=size)


def pair(*, members: dict[str, Backbone]):
    raise NotImplementedError


def flat(channels, size):
    backbone = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    backbone.width = channels
    return backbone


PLUGINS = [{"backbones": {"wrapper": wrapper, "pair": pair, "flat": flat}}]


def backbone_of(written, overrides=(), profile="paper", **more):
    recipe = {"extends": "baselines/vit", "model": {"backbone": written}, **more}
    return frame.resolve(recipe, overrides, profile=profile, plugins=PLUGINS)["model"]["backbone"]


@pytest.mark.parametrize("profile", ["paper", "smoke"])
def test_the_wrapped_backbone_is_that_of_the_profile_however_it_is_written(profile):
    plain = backbone_of({}, profile=profile)
    assert plain["name"] != SMALL["name"] and "blocks" not in plain
    wrapped = {"use": "wrapper", "inner": SMALL}
    assert backbone_of(wrapped, profile=profile)["inner"] == plain
    assert backbone_of("wrapper", profile=profile)["inner"] == plain
    assert backbone_of({}, ["model.backbone=wrapper"], profile)["inner"] == plain
    twice = backbone_of({"use": "wrapper", "inner": wrapped}, profile=profile)
    assert twice["inner"]["inner"] == plain
    alone = backbone_of({"use": "pair", "members": {"a": SMALL}}, profile=profile)
    assert alone["members"]["a"] == plain


def test_later_settings_still_outrank_the_profile():
    wrapped = {"use": "wrapper", "inner": SMALL}
    own = {"paper": {"model": {"backbone": {"inner": {"blocks": 3}}}}}
    inner = backbone_of(wrapped, ["model.backbone.inner.name=test_vit"], profiles=own)["inner"]
    assert (inner["name"], inner["blocks"], inner["drop_path"]) == ("test_vit", 3, 0.1)


def test_keys_that_could_be_meant_for_several_are_refused_until_the_recipe_settles_it():
    two = {"use": "pair", "members": {"a": SMALL, "b": SMALL}}
    with pytest.raises(frame.FrameError, match=r"'paper' sets name, drop_path, .* or members\.b"):
        backbone_of(two)
    own = {"paper": {"model": {"backbone": {"members": {"a": {"name": "test_vit"}}}}}}
    members = backbone_of(two, profiles=own)["members"]
    assert [each["name"] for each in members.values()] == ["test_vit", SMALL["name"]]


def test_a_run_names_the_keys_that_were_for_a_component_that_is_gone(capsys):
    overrides = ["model.backbone=flat", "train.optimizer.groups=null"]
    frame.check("baselines/vit", overrides, profile="smoke", plugins=PLUGINS)
    assert "model.backbone.name, model.backbone.weights" in capsys.readouterr().err
