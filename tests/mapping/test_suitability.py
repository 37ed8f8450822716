"""The recipe `suitability` from end to end, on species with a planted niche and recorder bias."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
from sklearn.metrics import roc_auc_score

import frame
from frame_plugins.datasets.simulated.niche import BREADTH, OPTIMA, write_niche
from frame_wildlife.mapping import map_species

QUICK = [
    "data.folds=2",
    "data.transfer=false",
    "data.categorical=[vegetation]",
    "train.epochs=3",
    "observers.suitability.sites=1350",
]
WARM, COLD = "simulated warm wet", "simulated cold dry"


@pytest.fixture(scope="module")
def niche(tmp_path_factory):
    write_niche(folder := tmp_path_factory.mktemp("niche"), records=1350, side=140)
    return folder


@pytest.fixture(scope="module")
def run(niche, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return frame.run("suitability", QUICK, data=niche / "records.csv", out=out)


def fit(recipe, data, out, *overrides, profile=None):
    return frame.run(recipe, [*overrides, "observers=null"], data=data, out=out, profile=profile)


def bands(file):
    with rasterio.open(file) as raster:
        return raster.read()


def test_the_response_curves_recover_the_planted_niche(run):
    curves = pd.read_csv(run.folder / "response_curves.csv").groupby(["species", "variable"])
    for species, optima in OPTIMA.items():
        for variable, optimum, breadth in zip(
            ("temperature", "rainfall"), optima, BREADTH, strict=True
        ):
            curve = curves.get_group((species, variable))
            planted = np.exp(-0.5 * ((curve["value"] - optimum) / breadth) ** 2)
            assert np.corrcoef(planted, curve["suitability"])[0, 1] > 0.75, (species, variable)
    assert curves.get_group((WARM, "vegetation"))["value"].tolist() == [1, 2, 3, 4]
    assert np.ptp(curves.get_group((WARM, "remoteness"))["suitability"]) < 0.1


def test_importance_ranks_the_true_variables_first_and_is_in_the_report(run):
    first = pd.read_csv(run.folder / "importance.csv").groupby("species").head(2)
    assert len(first) == 2 * len(OPTIMA) and set(first["variable"]) == {"temperature", "rainfall"}
    page = (run.folder / "report.html").read_text()
    assert (
        "Permutation importance" in page and "Response curves" in page and "Boyce, held-out" in page
    )


def test_target_group_background_beats_random_where_recorders_are_biased(run, niche, tmp_path):
    random = ("data.background=random", "data.background_points=1350", "data.folds=0")
    other = fit("suitability", niche / "records.csv", tmp_path, *QUICK, *random)
    found = [each.evaluate(niche / "survey.csv")["test"]["auc"] for each in (run, other)]
    assert found[0] > found[1] + 0.03


def test_eval_on_a_survey_is_the_auc_of_what_predict_gives(cli, run, niche, tmp_path):
    survey = niche / "survey.csv"
    assert cli("eval", run.folder, "--data", survey, "--out", tmp_path / "m.json").code == 0
    truth = pd.read_csv(survey).drop_duplicates(["latitude", "longitude"])
    truth[["latitude", "longitude"]].to_csv(points := tmp_path / "points.csv", index=False)
    out = tmp_path / "p.csv"
    assert cli("predict", run.folder, points, f"data.rasters={niche}", "--out", out).code == 0
    found = pd.read_csv(out).pivot(index="observation_id", columns="species", values="probability")
    assert list(found) == sorted(OPTIMA) and found.sum(axis=1).std() > 0.1
    # Two survey points may fall on one pixel, and are then one site.
    expected = roc_auc_score(truth[list(found)], found)
    assert json.loads((tmp_path / "m.json").read_text())["test"]["auc"] == pytest.approx(
        expected, abs=0.005
    )


def test_a_map_of_whole_windows_agrees_with_predict(run, niche, tmp_path):
    out = tmp_path / "map.tif"
    map_species(run, niche, [WARM, COLD], out=out, threshold="p10", spread=True)
    with rasterio.open(out) as raster:
        assert (raster.shape, raster.descriptions) == ((140, 140), (WARM, COLD))
        rows, columns = np.random.default_rng(0).integers(0, 140, (2, 200))
        longitude, latitude = raster.xy(rows, columns)
    found = run.predict(pd.DataFrame({"latitude": latitude, "longitude": longitude}))
    cuts = pd.read_csv(run.folder / "thresholds.csv", index_col="species")["p10"]
    for band, name in enumerate([WARM, COLD]):
        own = found[found["species"] == name]
        for column, file in (("probability", "map.tif"), ("spread", "map.spread.tif")):
            mapped = bands(tmp_path / file)[band, rows, columns]
            np.testing.assert_allclose(mapped, own[column], atol=1e-4)
        assert (bands(tmp_path / "map.range.tif")[band] == (bands(out)[band] >= cuts[name])).all()
    richness = bands(tmp_path / "map.richness.tif")[0]
    assert (richness == bands(tmp_path / "map.range.tif").sum(0)).all() and richness.any()


def test_under_a_warmer_climate_the_range_moves_and_extrapolation_is_marked(run, niche, tmp_path):
    future = shutil.copytree(niche, tmp_path / "2070")
    with rasterio.open(future / "temperature.tif", "r+") as file:
        file.write(warmer := file.read() + 8)
    map_species(run, future, COLD, out=tmp_path / "map.tif", cell=5 * 111_195 * 2 / 140)
    beyond = warmer[0, 2::5, 2::5] > run.facts["context_statistics"]["temperature"]["max"]
    assert beyond.any() and bands(tmp_path / "map.outside.tif")[0][beyond].all()
    assert bands(tmp_path / "map.tif")[0][beyond].mean() < 0.2


def test_records_of_one_species_are_set_against_the_rasters(niche, tmp_path):
    records = pd.read_csv(niche / "records.csv").query("species == @WARM")
    records.to_csv(tmp_path / "one.csv", index=False)
    settings = (f"data.rasters={niche}", "data.background_points=300")
    run = fit("suitability", tmp_path / "one.csv", tmp_path / "run", *settings, profile="smoke")
    assert run.facts["labels"] == [WARM] and run.metrics["cv"]["auc"] > 0.75


@pytest.mark.parametrize("recipe", ["baselines/maxent", "baselines/random_forest"])
def test_a_rival_is_a_run_like_any_other(recipe, niche, tmp_path):
    records = pd.read_csv(niche / "records.csv").query("species in (@WARM, @COLD)")
    records[::4].to_csv(tmp_path / "two.csv", index=False)
    rasters = f"data.rasters={niche}"
    run = fit(recipe, tmp_path / "two.csv", tmp_path / "run", rasters, profile="smoke")
    assert run.metrics["cv"]["auc"] > 0.9
    assert frame.load(run.folder).evaluate()["cv"] == pytest.approx(run.metrics["cv"])


def test_imagery_comes_in_through_dvit_and_any_fusion(tmp_path):
    fusion = "model.members.network.block_fusion.use=dynamic_mlp"
    run = frame.run(
        "suitability_dvit", [fusion, "observers.report=null"], profile="smoke", out=tmp_path
    )
    importance = pd.read_csv(run.folder / "importance.csv")
    assert "(imagery)" in set(importance["variable"]) and "val" in run.metrics
    assert any("fusions" in name for name, _ in run.model.named_parameters())
