"""Through its own recipe, with a tiny random backbone, each method finds a planted answer."""

import socket

import numpy as np
import pandas as pd
import pytest
import torch
from methods.planted_coats import write_coats

import frame
from frame_wildlife.reports.views import with_views

RECIPES = [
    entry.name
    for entry in frame.Registry().entries("recipe")
    if not entry.name.startswith(("base/", "studies/"))
]
SCORED_BY = {name: frame.resolve(name)["evaluator"]["use"] for name in RECIPES}
SEARCHES = [name for name in RECIPES if "search" in frame.resolve(name)["evaluator"]]
UPRIGHT = "augment.photo.transforms.Rotate=null"


def scored_by(evaluator):
    return [name for name in RECIPES if SCORED_BY[name] == evaluator and name not in SEARCHES]


def train(recipe, out, *overrides, data=None):
    settings = ["observers=null", "train.precision=fp32", "train.workers=0", *overrides]
    return frame.run(recipe, settings, profile="smoke", out=out, data=data)


def assert_it_learnt_and_opens_again(run):
    history = pd.read_csv(run.folder / "history.csv")
    assert all(history[f"loss.{loss}"].max() > 0 for loss in run.recipe["losses"])
    steady = [
        f"loss.{k}" for k, loss in run.recipe["losses"].items() if not loss.get("ramp_epochs")
    ]
    for _, losses in history[steady].sum(axis=1).groupby(history["stage"]):
        assert losses.iloc[-1] < losses.iloc[0]
    assert frame.load(run.folder).evaluate()["test"] == pytest.approx(run.metrics["test"])


def pooled(run, metric):
    return (run.metrics["val"][metric] + run.metrics["test"][metric]) / 2


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("used the network"))


@pytest.fixture(scope="module")
def coloured_coats(tmp_path_factory):
    write_coats(folder := tmp_path_factory.mktemp("coats"), 40, own_colour=True)
    return folder


def test_adafreq_finds_the_coat_and_beats_its_untrained_self_and_a_random_selector(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    on_coat = write_coats(photos, 80, own_colour=False)
    settings = ["model.backbone.blocks=2", "model.selector.keep=0.25", "train.optimizer.lr=3e-3"]
    settings += ["train.epochs=2", "train.sampler={identities: 12, per_identity: 2, batches: 40}"]
    settings += ["augment.photo=null", "augment.contrast=null"]
    settings += ["losses.view_identity.weight=1", "losses.view_triplet.weight=1"]

    def three_seeds(name, *more):
        return [
            train("adafreq", tmp_path / f"{name}{n}", *settings, *more, f"seed={n}", data=photos)
            for n in range(3)
        ]

    def share_on_coat(run):
        dataset = run.open(None, purpose="evaluate")
        _, batch = next(frame.infer(run.model, dataset, dataset.splits()["test"], batch_size=80))
        marks = np.array([on_coat[path] for path in dataset.table["path"][batch["index"].numpy()]])
        return torch.tensor(marks).gather(1, run.model(with_views(run, batch)[0])["kept"]).float()

    own = three_seeds("own")
    fresh = train("adafreq", tmp_path / "fresh", *settings, "train.epochs=0", data=photos)
    rivals = [fresh], three_seeds("random", "model.selector=random")
    score, untrained, random = (
        np.mean([run.metrics["test"]["mAP"] for run in runs]) for runs in (own, *rivals)
    )
    assert score > 2 * untrained and score > random + 0.05, (score, untrained, random)
    assert np.mean([share_on_coat(run).mean() for run in own]) > 0.7  # It covers a quarter.


def test_dvit_finds_the_crown_and_beats_its_untrained_self_and_a_random_selector(tmp_path):
    settings = ["data.observations=1000", "train.epochs=4", "train.optimizer.lr=3e-3"]
    settings += ["train.sampler={batch_size: 16, batches: 60}"]
    own = train("dvit_daf_b", tmp_path / "own", *settings)
    untrained = train("dvit_daf_b", tmp_path / "untrained", *settings, "train.epochs=0")
    random = train("dvit_daf_b", tmp_path / "random", *settings, "model.selector.use=random")
    score, *others = (pooled(run, "top1") for run in (own, untrained, random))
    assert score > max(others) + 0.1, (score, others)
    outputs, _ = next(frame.infer(own.model, own.open(None)))
    kept = torch.cat([outputs["rgb_kept"][0], outputs["nir_kept"][0]])
    middle = torch.tensor([5, 6, 9, 10])  # Of 4 × 4 patches, so chance would keep 2 of the 8.
    assert torch.isin(kept, middle).sum() >= 6, kept


@pytest.mark.parametrize("name", scored_by("retrieval"))
def test_a_recipe_for_individuals_lowers_its_loss_and_beats_chance(name, coloured_coats, tmp_path):
    if frame.resolve(name)["model"]["backbone"]["use"] == "clip":
        pytest.importorskip("open_clip")
    sampler = "train.sampler={identities: 8, per_identity: 2, batches: 20}"
    plain = ["evaluator.marks=false", "evaluator.matcher=null"]  # They would need no training.
    settings, data = [UPRIGHT, sampler, *plain, "train.epochs=3"], coloured_coats
    if "pretrain" in frame.resolve(name)["stages"]:
        settings += ["stages.pretrain={epochs: 2, sampler: {batches: 20}}"]
    if frame.resolve(name)["data"].get("context"):
        table = pd.read_csv(data / "metadata.csv").assign(path=lambda t: f"{data}/" + t["path"])
        table["viewpoint"] = np.resize(["left", "right"], len(table))
        table.to_csv(data := tmp_path / "sides.csv", index=False)
    run = train(name, tmp_path / "run", *settings, data=data)
    assert_it_learnt_and_opens_again(run)
    # A random order of 7 matches among 79 photos has an average precision of 0.14.
    assert run.metrics["test"]["mAP"] > 0.25


@pytest.mark.parametrize("name", SEARCHES)
def test_an_identification_recipe_trains_nothing_and_beats_its_embedding(name, tmp_path):
    # Fitting the weights takes most of the time, and the generated packages' tests do that.
    run = train(name, tmp_path, "evaluator.fit_clues=false")
    assert pd.read_csv(run.folder / "history.csv").empty
    assert run.metrics["test"]["mAP"] > run.metrics["test"]["embedding_mAP"]
    assert frame.load(run.folder).evaluate()["test"] == pytest.approx(run.metrics["test"])


@pytest.mark.parametrize(
    "name", sorted({*scored_by("classification")} - {"baselines/most_frequent"})
)
def test_a_recipe_for_species_lowers_its_loss_and_beats_chance(name, tmp_path):
    settings = ["data.observations=1000", "data.patch=32", "train.optimizer.lr=3e-3"]
    settings += ["data.size=32", "train.sampler={batch_size: 16, batches: 30}", "train.epochs=4"]
    if "pretrain" in frame.resolve(name)["stages"]:
        settings += ["stages.pretrain={epochs: 2, sampler: {batches: 20}}"]
    run = train(name, tmp_path, *settings)
    assert_it_learnt_and_opens_again(run)
    assert pooled(run, "top5") > 0.4  # The five commonest of the 24 species hold 0.31.


def test_only_the_recipes_for_suitability_and_marks_are_tested_elsewhere():
    elsewhere = {"suitability", "point_matching"}
    assert set(SCORED_BY.values()) == {"retrieval", "classification", *elsewhere}
