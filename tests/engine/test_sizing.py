"""A run is sized to its data and its machine, says so, and can be repeated anywhere."""

import numpy as np
import pytest
import torch
import yaml
from PIL import Image

import frame

RECIPES = ["adafreq", "dvit_daf_b", "extensions/dvit_mae"]
RECIPES += [f"baselines/{name}" for name in ("metabin", "context_only", "most_frequent")]
SHIPPED_FOR_PHOTOS = ["adafreq", "best_reid", "extensions/adafreq_share"]
SHIPPED_FOR_PHOTOS += [
    f"baselines/{name}" for name in ("vit", "pure_hf", "pha", "agw", "clip_reid")
]


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def photos(folder, any_heading):
    """Sky over ground with a dark animal, or the same turned by any angle."""
    rng = np.random.default_rng(0)
    for number in range(48):
        pixels = rng.integers(0, 60, (96, 96, 3))
        pixels[:40] += [120, 150, 190]
        pixels[40:] += [110, 90, 40]
        image = Image.fromarray(pixels.astype(np.uint8)).rotate(any_heading * rng.uniform(0, 360))
        (folder / f"animal{number % 8}").mkdir(parents=True, exist_ok=True)
        image.crop((16, 16, 80, 80)).save(folder / f"animal{number % 8}" / f"{number}.png")
    return folder


@pytest.mark.parametrize("any_heading", [False, True])
def test_photos_are_turned_over_only_where_animals_point_every_way(tmp_path, any_heading):
    recipe = frame.resolve("adafreq", data=photos(tmp_path, any_heading), sized=True)
    assert ("Rotate" in recipe["augment"]["photo"]["transforms"]) == any_heading
    assert recipe["sized_for"]["samples"] == 48


@pytest.mark.parametrize("name", SHIPPED_FOR_PHOTOS)
def test_each_recipe_is_valid_for_side_views_and_its_paper_profile_ignores_the_view(name, tmp_path):
    upright = photos(tmp_path, any_heading=False)
    recipe = frame.resolve(name, ["train.device=cpu"], data=upright, sized=True)
    assert recipe["data"]["size"] == (112 if name == "best_reid" else 224)
    paper = frame.resolve(name, profile="paper", data=upright, sized=True)
    changed = frame.recipe_changes(frame.resolve(name, profile="paper", data=upright), paper)
    assert changed == [] and "Rotate" not in paper["augment"]["photo"]["transforms"]


@pytest.mark.parametrize("name", ["adafreq", "dvit_daf_b"])
def test_the_length_follows_the_number_of_samples(name):
    def draws(samples):
        train = frame.resolve(name, {"sized_for.samples": samples})["train"]
        return train["epochs"] * train["sampler"]["batches"] * 32

    counts = [300, 3000, 12_000, 30_000, 100_000]
    assert sorted(map(draws, counts)) == list(map(draws, counts))
    assert all(
        draws(samples) > 0.7 * samples for samples in counts
    )  # A pass over those that train.


@pytest.mark.parametrize("name", ["adafreq", "baselines/vit", "dvit_daf_b"])
def test_a_gpu_gets_the_whole_backbone_at_224_px_unless_the_user_says_otherwise(gpu, name):
    recipe = frame.resolve(name)
    assert recipe["data"]["size"] == 224
    assert not {"blocks", "frozen"} & set(recipe["model"]["backbone"])
    assert frame.resolve(name, ["data.size=140"])["data"]["size"] == 140
    on_cpu = frame.resolve(name, ["train.device=cpu"])
    assert on_cpu["data"]["size"] < 224 and on_cpu["model"]["backbone"]["frozen"]


@pytest.mark.parametrize("name", RECIPES)
def test_a_profile_is_the_same_on_any_machine_and_the_default_is_valid_on_each(name):
    large = {"sized_for.device": "cuda", "sized_for.samples": 10**6}
    frame.resolve(name, large)
    for profile in ("smoke", "paper"):
        there = frame.resolve(name, large, profile=profile)
        here = frame.resolve(name, {"sized_for.device": "cpu"}, profile=profile)
        assert frame.recipe_changes(here, there) == []


def test_show_gives_the_sizes_that_the_data_asks_for(cli, tmp_path):
    data = photos(tmp_path, any_heading=False)
    shown = yaml.safe_load(cli("show", "adafreq", "train.device=cpu", "--data", data).out)
    assert (shown["data"]["size"], shown["train"]["epochs"]) == (224, 6)
    assert "blocks" not in shown["model"]["backbone"]  # All twelve.


def test_a_saved_recipe_keeps_any_trait_and_cannot_be_sized_again(tmp_path):
    saved = frame.resolve("adafreq") | {"sized_for": {"heading": "side"}}
    assert frame.resolve(saved) == saved
    with pytest.raises(frame.FrameError, match=r"sized_for\.heading: no rule asks for it"):
        frame.resolve(saved, ["sized_for.heading=upright"])


def test_a_run_says_what_it_chose_and_its_saved_recipe_is_not_sized_again(tmp_path, monkeypatch):
    recipe = {
        "extends": "baselines/vit",
        "sizing": {"few": {"when": {"samples": [48]}, "losses": {"triplet": {"weight": 0.25}}}},
    }
    data = photos(tmp_path / "photos", False)
    options = ["observers=null", "train.epochs=1"]
    run = frame.run(recipe, options, data=data, profile="smoke", out=tmp_path / "run")
    assert "losses.triplet.weight=0.25" in (run.folder / "notes.txt").read_text()
    saved = yaml.safe_load((run.folder / "recipe.yaml").read_text())
    assert saved["losses"]["triplet"]["weight"] == 0.25
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    saved["data"]["path"] = str(data)  # The file holds a stand-in for it.
    assert frame.resolve(run.folder / "recipe.yaml") == saved


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sizing": {"a": {"train": {"epochs": 2}}}}, "sizing.a: expected named rules"),
        ({"sizing": {"a": {"when": {"samples": {"over": 2}}}}}, "sizing.a: expected"),
        ({"sizing": [1]}, "sizing: expected"),
        ({"sized_for": {"headng": "any"}}, "did you mean 'heading'"),
        ({"sized_for": {"heading": "side"}}, "value 'side'; choose from any, upright"),
        ({"sized_for": {"samples": "many"}}, "choose from a number, any"),
        ({"sized_for": {"device": "gpu"}}, "choose from any, cpu, cuda, mps"),
        ({"sizing": {"a": {"when": {"device": "gpu"}}}}, "sizing.a.when.device: no device 'gpu'"),
    ],
)
def test_a_faulty_rule_is_named(changes, message):
    with pytest.raises(frame.FrameError, match=message):
        frame.resolve({"extends": "adafreq", **changes})
