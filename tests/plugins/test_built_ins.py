"""Every built-in component passes the checks that a third party's does.

The components come from the registry, so a new one is checked as soon as it is registered. It needs
nothing more if its defaults work or a shipped recipe uses it. Else give it a line in EXAMPLES, or,
if it is a dataset that reads files, a function of its name in smallest_layouts.py.
"""

from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from PIL import Image

import frame
from frame.schema import load_recipe
from frame.testing import assert_conforms
from frame.testing.subject import components
from plugins import smallest_layouts as layouts

REGISTRY = frame.Registry()
BUILT_INS = [
    pytest.param(entry, id=f"{kind}-{entry.name}")
    for kind in REGISTRY.kinds
    for entry in REGISTRY.entries(kind)
    if entry.plugin.name == "frame-wildlife" and kind not in ("recipe", "command")
]

# The keyword arguments of `assert_conforms`.
EXAMPLES = {
    ("augmentation", "kornia"): {
        "options": {"transforms": {"RandomHorizontalFlip": {}, "RandomBrightness": {}}}
    },
    ("backbone", "timm"): {"options": {"name": "test_vit", "weights": "random", "blocks": 2}},
    ("schedule", "steps"): {"options": {"at": [0.5]}},
    ("optimizer", "sgd"): {"options": {"lr": 0.01}},
    ("optimizer", "adam"): {"options": {"lr": 0.01}},
    ("optimizer", "adamw"): {"options": {"lr": 0.01}},
}
# These may fit only a certain model or batch, and so are tried inside the recipe that uses them.
IN_THEIR_RECIPE = ("model", "loss", "step")


@cache
def shipped_uses():
    """The first shipped recipe that uses each component, and its options there."""
    uses = {}
    for recipe in REGISTRY.entries("recipe"):
        if recipe.plugin.name == "frame-wildlife" and not recipe.name.startswith("base/"):
            with suppress(frame.FrameError):  # A faulty recipe fails its own tests, not all these.
                for factory, _ in components(load_recipe(REGISTRY, recipe.name, profile="smoke")):
                    key = (factory.entry.kind, factory.entry.name)
                    uses.setdefault(key, (recipe.name, factory.dump()))
    return uses


def arguments_for(entry, folder):
    key = (entry.kind, entry.name)
    if key in EXAMPLES:
        return EXAMPLES[key]
    if entry.kind == "dataset" and hasattr(layouts, entry.name):
        return {"options": {"path": getattr(layouts, entry.name)(folder) or folder, "size": 32}}
    if key not in shipped_uses():
        return {}
    recipe, options = shipped_uses()[key]
    if entry.kind in IN_THEIR_RECIPE:
        return {"recipe": recipe, "profile": "smoke"}
    return {"options": options}


def assert_matcher_conforms(name):
    coarse = np.random.default_rng(0).integers(0, 256, (24, 32, 3), dtype=np.uint8)
    photo = Image.fromarray(coarse).resize((256, 192), Image.Resampling.BICUBIC)
    matcher = REGISTRY.build("matcher", name)
    features, blank = matcher.describe(photo), matcher.describe(Image.new("RGB", (40, 40)))
    assert isinstance(matcher.signature, str)
    assert all(each.dtype.kind in "biuf" for each in features.values())
    points = matcher.match(features, features)
    assert points.shape[1:] == (4,) and ((points >= 0) & (points <= 1)).all()
    assert np.array_equal(points, matcher.match(matcher.describe(photo), features))
    assert matcher.match(features, blank).shape == (0, 4)


@pytest.mark.parametrize("entry", BUILT_INS)
def test_a_built_in_component_keeps_its_contract(entry, tmp_path):
    if entry.kind == "matcher":
        return assert_matcher_conforms(entry.name)
    try:
        assert_conforms(entry.kind, entry.qualified, **arguments_for(entry, tmp_path))
    except frame.FrameError as error:
        pytest.fail(f"The {entry.kind} '{entry.name}' cannot be tried: {error}\n\n{__doc__}")


@pytest.mark.parametrize("entry", BUILT_INS)
def test_a_built_in_component_says_what_it_is_for(entry):
    assert entry.load().__doc__, "`frame show` and docs/components.md print this docstring"
