import json

import pandas as pd
import pytest

import frame
from frame_plugins.datasets.simulated.animals import write_animals
from frame_wildlife.studies import sweep
from frame_wildlife.studies.study import read_study
from frame_wildlife.studies.trials import plan

SHIPPED = [e.name for e in frame.Registry().entries("study") if e.plugin.name == "frame-wildlife"]
# The rows of each table in its paper.
ROWS = {
    "adafreq_table1": 5,
    "adafreq_table2": 3,
    "adafreq_table3": 4,
    "adafreq_table4": 6,
    "dvit_table3": 4,
    "dvit_table4": 3,
    "dvit_table5": 9,
    "dvit_table6": 25,
    "dvit_table7": 7,
    "dvit_table8": 7,
}


def trials_of(name, profile, folder=None):
    study = read_study(name).narrowed([0], [])
    needs_data = any(setting.key == "data.use" for setting in study.shared)
    return plan(study, data=[folder] * needs_data, profile=profile)


@pytest.mark.parametrize("profile", [None, "smoke", "paper"])
@pytest.mark.parametrize("name", sorted({*SHIPPED, *ROWS}))
def test_every_study_is_valid_and_no_two_rows_are_the_same_experiment(name, profile, tmp_path):
    instead = {"marks_ideas": "lines", "describers": None} if profile == "paper" else {}
    trials = trials_of(name, instead.get(name, profile), tmp_path)
    recipes = {json.dumps(trial.resolved | {"name": ""}, sort_keys=True) for trial in trials}
    assert len(recipes) == len(trials) == ROWS.get(name, len(trials))
    if profile == "smoke":
        assert not any('"pretrained"' in recipe for recipe in recipes)


@pytest.mark.parametrize("name", ["adafreq_table1", "adafreq_table2", "adafreq_table4"])
def test_adafreqs_tables_split_one_species_by_identity_whatever_split_the_data_has(name, tmp_path):
    folder = tmp_path / "mixed"
    write_animals(folder, individuals=8, photos=2)
    table = pd.read_csv(folder / "metadata.csv")
    table = table.assign(split=["train", "test"] * 8, species=["zebra"] * 12 + ["giraffe"] * 4)
    table.to_csv(folder / "metadata.csv", index=False)
    combined = name == "adafreq_table2"
    typed = [f"data.{'options.mixed.' * combined}species=zebra"]
    study = read_study(name).narrowed([0], ["AdaFreq" if name < "adafreq_table4" else "ViT"])
    (trial,) = plan(study, typed, [tmp_path if combined else folder], "smoke")
    options = dict(trial.resolved["data"])
    rows = frame.open_data(options.pop("path"), purpose="train", **options).table
    sides = rows.groupby("identity")["split"]
    assert sides.nunique().tolist() == [1] * 6
    assert sides.first().value_counts().to_dict() == {"train": 4, "test": 2}


def test_unireid_can_be_swept_alone_with_a_targets_guides(tmp_path):
    study = read_study("adafreq_table3").narrowed([0], ["UniReID (after the abstract)"])
    (trial,) = plan(study, [f"model.guides={tmp_path}"], [tmp_path])
    assert trial.resolved["model"]["guides"] == str(tmp_path)


def test_the_paper_profile_has_the_papers_backbones():
    names = [t.resolved["model"]["backbone"]["name"] for t in trials_of("dvit_table8", "paper")]
    families = ["resnet50.a1_in1k", "densenet161.tv_in1k", "facebook/vit-mae-huge"]
    assert names == [families[n] for n in (0, 0, 1, 1, 2, 2, 2)]


def test_a_trials_page_names_it_and_is_made_again_if_a_kill_came_before_it(tmp_path):
    study = {"recipe": "baselines/vit", "seeds": [3], "variants": {"<plain>": {"train.epochs": 0}}}
    before = sweep(study, profile="smoke", out=tmp_path)
    folder = tmp_path / before["folder"][0]
    for name in ("report.html", "files.txt"):
        (folder / name).unlink()
    pd.testing.assert_frame_equal(sweep(study, profile="smoke", out=tmp_path), before)
    assert "<title>&lt;plain&gt;, seed 3 (smoke)" in (folder / "report.html").read_text("utf-8")
    for name in ("results.csv", "summary.csv", "table.md", "table.tex", "report.html"):
        assert "Simulated data" in (tmp_path / name).read_text("utf-8")
