import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

import frame
from frame_plugins.datasets.simulated.animals import write_animals
from frame_plugins.datasets.simulated.species import write_landscape
from frame_wildlife import Catalog

STUDY = "recipe: baselines/context_only\noverrides: {observers: null, train.epochs: 1}\n"


@pytest.fixture(scope="session")
def home_once(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    write_animals(home / "photos", individuals=5, photos=3)
    write_landscape(home / "land", 100)
    (home / "study.yaml").write_text(STUDY)
    (home / "search.yaml").write_text(STUDY + "search: {model.context.blocks: [0, 1]}")
    tiny = ["observers=null", "train.epochs=1"]
    reid = [*tiny, "model.backbone.blocks=1", "train.sampler.identities=2"]
    frame.run("baselines/vit", reid, profile="smoke", data=home / "photos", out=home / "reid")
    frame.run("baselines/context_only", tiny, profile="smoke", data=home / "land", out=home / "sdm")
    plain = ["data.folds=0", "model.members={forest: null, kernel: null}", "model.weights=null"]
    plain += ["model.home_weights=null", "observers.report=null", "observers.suitability.sites=0"]
    frame.run("suitability", plain, profile="smoke", data=home / "land", out=home / "niche")
    table = pd.read_csv(home / "photos/metadata.csv")
    table.assign(date=[f"202{n % 3}-05-01" for n in table.index]).to_csv(
        home / "photos/metadata.csv", index=False
    )
    cheap = {"locator": "none", "clues": {"look": "cosine"}}
    with Catalog(home / "animals.db", home / "reid", recipe=cheap) as catalog:
        catalog.enroll(home / "photos")
    return home


@pytest.fixture
def home(home_once, tmp_path, monkeypatch):
    """A user's folder: `photos`, `land`, three runs, a catalogue and a study."""
    monkeypatch.chdir(shutil.copytree(home_once, tmp_path / "home"))
    return SimpleNamespace(species=frame.load("sdm").facts["labels"][0])
