"""A model card says what was really done."""

import pandas as pd

from frame_plugins.datasets.simulated.niche import write_niche

BRIEF = "observers.suitability.sites=0"


def card_of(run):
    return (run.folder / "model_card.md").read_text("utf-8")


def test_the_sloths_are_94_cells_of_116_records_against_10000_points(real_data, smoke, read_page):
    run = smoke("suitability", BRIEF, data=real_data / "sloths")
    card = card_of(run)
    for text in (card, read_page(run.folder).text):
        assert "94 presences, against 10,000 random points" in text and "10,094" not in text
    assert "target" not in card and "| train | 94 | 10,000 |" in card
    assert "and 22 left out on purpose" in card


def test_a_lone_species_is_set_against_random_points_and_the_card_says_so(smoke, tmp_path):
    write_niche(tmp_path, records=360, side=24)
    (tmp_path / "survey.csv").unlink()
    one_a_cell = pd.read_csv(tmp_path / "records.csv")[:40].drop_duplicates()
    one_a_cell.to_csv(tmp_path / "records.csv", index=False)
    run = smoke("suitability", BRIEF, "data.background_points=300", data=tmp_path)
    card = card_of(run)
    assert run.recipe["data"]["background"] == "target_group" and "target" not in card
    assert f"{len(one_a_cell)} presences, against 300 random points" in card
    assert f"| train | {len(one_a_cell)} | 300 |" in card
    assert "| data.background | 300 random points |" in card and "| species | 1 |" in card
    assert "data.patch" not in card and "cameras" not in card


def test_a_forest_is_not_said_to_have_no_parameters_and_a_survey_is_counted_apart(smoke):
    run = smoke("baselines/random_forest", "train.epochs=0", BRIEF)
    roles = pd.read_csv(run.folder / "split.csv")["role"].value_counts()
    card = card_of(run)
    assert "fitted values" in card and " 0 parameters" not in card and "0 epochs" not in card
    assert f"{roles['presence']:,} presences, against" in card
    assert f"; and {roles['survey']:,} surveyed sites" in card


def test_weights_that_were_chosen_on_val_are_said_to_be(smoke):
    overrides = ("data.val=0.3", "train.best=mAP", "observers.report={examples: 0}")
    card = card_of(smoke("baselines/vit", *overrides))
    assert "those with the best mAP on 'val'" in card and "its scores are too good" in card
