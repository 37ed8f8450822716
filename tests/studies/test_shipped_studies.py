import json

import pytest

from frame_plugins.studies.study import read_study, shipped_studies
from frame_plugins.studies.trials import plan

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
@pytest.mark.parametrize("name", sorted({*shipped_studies(), *ROWS}))
def test_every_study_is_valid_and_no_two_rows_are_the_same_experiment(name, profile, tmp_path):
    trials = trials_of(name, profile, tmp_path)
    recipes = {json.dumps(trial.resolved | {"name": ""}, sort_keys=True) for trial in trials}
    assert len(recipes) == len(trials) == ROWS.get(name, len(trials))
    if profile == "smoke":
        assert not any('"pretrained"' in recipe for recipe in recipes)


def test_the_paper_profile_has_the_papers_backbones():
    names = [t.resolved["model"]["backbone"]["name"] for t in trials_of("dvit_table8", "paper")]
    families = ["resnet50.a1_in1k", "densenet161.tv_in1k", "facebook/vit-mae-huge"]
    assert names == [families[n] for n in (0, 0, 1, 1, 2, 2, 2)]
