"""Every built-in component passes the checks that a third party's does.

The components come from the registry, so a new one is checked as soon as it is registered. It needs
nothing more if its defaults work or a shipped recipe uses it. Else give it a line in EXAMPLES, or,
if it is a dataset that reads files, a function of its name in smallest_layouts.py.
"""

from contextlib import suppress
from functools import cache

import pytest

import frame
from frame.config.schema import load_recipe
from frame.contracts.hookspecs import NO_COMPONENTS
from frame.testing import assert_conforms
from frame.testing.subject import components
from plugins import smallest_layouts as layouts

REGISTRY = frame.Registry()
BUILT_INS = [
    pytest.param(entry, id=f"{kind}-{entry.name}")
    for kind in REGISTRY.kinds
    for entry in REGISTRY.entries(kind)
    if entry.plugin.name == "frame-wildlife" and kind not in NO_COMPONENTS
]

RANDOM_VIT = {"use": "timm", "name": "test_vit", "weights": "random"}
# The keyword arguments of `assert_conforms`.
EXAMPLES = {
    ("augmentation", "kornia"): {
        "options": {"transforms": {"RandomHorizontalFlip": {}, "RandomBrightness": {}}}
    },
    ("backbone", "timm"): {"options": {"name": "test_vit", "weights": "random", "blocks": 2}},
    ("clue", "overlay"): {"options": {"describer": "blobs"}},
    ("clue", "pairwise"): {"options": {"matcher": "sift"}},
    ("clue", "votes"): {"options": {"describer": "blobs"}},
    ("describer", "aliked"): {"options": {"points": 30, "scales": [0.4], "weights": "random"}},
    ("locator", "salient"): {"options": {"size": 64, "backbone": RANDOM_VIT}},
    ("locator", "selected"): {"options": {"size": 64, "backbone": RANDOM_VIT}},
    ("matcher", "lightglue"): {"options": {"points": 16, "size": 48, "weights": "random"}},
    ("matcher", "loftr"): {"options": {"size": 32, "weights": "random"}},
    ("loss", "instance_contrast"): {"inputs": ["feature", "feature"]},
    ("schedule", "steps"): {"options": {"at": [0.5]}},
    ("optimizer", "sgd"): {"options": {"lr": 0.01}},
    ("optimizer", "adam"): {"options": {"lr": 0.01}},
    ("optimizer", "adamw"): {"options": {"lr": 0.01}},
}
# These may fit only a certain model or batch, and so are tried inside the recipe that uses them.
IN_THEIR_RECIPE = ("model", "loss", "step", "evaluator", "observer")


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


def random_detector(folder):
    """A tiny DETR that is sure of a zebra in each of its boxes."""
    import transformers as hf

    resnet = {"embedding_size": 4, "hidden_sizes": [4], "depths": [1], "layer_type": "basic"}
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    config = hf.DetrConfig(
        backbone=None,
        use_timm_backbone=False,
        use_pretrained_backbone=False,
        backbone_config=hf.ResNetConfig(**resnet),
        d_model=32,
        num_queries=2,
        id2label={0: "zebra"},
        **sizes,
    )
    hf.set_seed(0)
    model = hf.DetrForObjectDetection(config)
    model.class_labels_classifier.bias.data[0] = 20
    model.save_pretrained(folder)
    hf.DetrImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    return str(folder)


def arguments_for(entry, folder):
    key = (entry.kind, entry.name)
    if key == ("locator", "detector"):
        return {"options": {"model": random_detector(folder)}}
    if key == ("describer", "learnt"):
        return {"options": {"run": frame.run("marks", profile="smoke", out=folder).folder}}
    if key == ("augmentation", "vary_pairs"):
        return {"recipe": "marks", "profile": "smoke"}
    if key == ("model", "adafreq_released"):
        return {"recipe": "adafreq", "profile": "smoke,authors"}
    if key in (("loss", "multi_label"), ("evaluator", "species_sets")):
        layouts.geolifeclef_surveys(folder)
        sets = {"data.path": str(folder), "sized_for.species": "several"}
        return {"recipe": "baselines/context_only", "overrides": sets, "profile": "smoke"}
    if key == ("observer", "mlflow"):
        return {"options": {"uri": f"sqlite:///{folder / 'mlflow.db'}"}}
    if key == ("observer", "wandb"):
        return {"options": {"mode": "offline"}}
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


# A page is written from a catalogue, so the catalogue's tests try it.
@pytest.mark.parametrize("entry", [each for each in BUILT_INS if each.values[0].kind != "page"])
def test_a_built_in_component_keeps_its_contract(entry, tmp_path):
    try:
        assert_conforms(entry.kind, entry.qualified, **arguments_for(entry, tmp_path))
    except frame.FrameError as error:
        pytest.fail(f"The {entry.kind} '{entry.name}' cannot be tried: {error}\n\n{__doc__}")


@pytest.mark.parametrize("entry", BUILT_INS)
def test_a_built_in_component_says_what_it_is_for(entry):
    assert entry.load().__doc__, "`frame show` and docs/components.md print this docstring"
