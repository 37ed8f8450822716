"""One default run of `suitability`, asked about today, a warmer climate and another region."""

import json

import numpy as np
import pandas as pd
import pytest
import rasterio
from mapping.planted import Land, overlap
from sklearn.metrics import roc_auc_score

import frame
from frame_wildlife.mapping import map_species
from frame_wildlife.observations.context import ContextEncoder

LAND = Land()
ALONE = "by their environment alone"
WITH_POSITION = "may use their position too"


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    folder = LAND.write(tmp_path_factory.mktemp("today"))
    LAND.records().to_csv(folder / "records.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def run(today, tmp_path_factory):
    # The tests of transfer have models of their own, which draw no map.
    quiet = ["observers.report=null", "observers.suitability.sites=0", "data.transfer=false"]
    return frame.run("suitability", quiet, data=today, out=tmp_path_factory.mktemp("run"))


def cut(run, column):
    return pd.read_csv(run.folder / "thresholds.csv")[column].item()


@pytest.mark.parametrize(
    ("warming", "west", "told"),
    [(0, 10, WITH_POSITION), (0.1, 10, ALONE), (3, 10, ALONE), (0, 40, ALONE)],
    ids=["today", "a tenth of a degree", "three degrees", "another region"],
)
def test_the_mapped_range_is_the_true_one(run, tmp_path, capsys, warming, west, told):
    layers = LAND.write(tmp_path / "layers", warming, west)
    map_species(run, layers, out=tmp_path / "map.tif", threshold="max_tss")
    with rasterio.open(tmp_path / "map.range.tif") as found:
        assert overlap(found.read(1), LAND.range(warming)) >= 0.8
    assert told in capsys.readouterr().err


@pytest.mark.parametrize(("warming", "at_home"), [(0, "yes"), (1, "no"), (3, "no")])
def test_a_table_with_no_rasters_is_judged_by_its_columns(run, tmp_path, warming, at_home):
    LAND.cells(warming)[::7].to_csv(tmp_path / "cells.csv", index=False)
    found = run.predict(tmp_path / "cells.csv")
    assert set(found["at_home"]) == {at_home}
    present = found["probability"] >= cut(run, "max_tss" + "_away" * (at_home == "no"))
    assert overlap(present, LAND.range(warming).ravel()[::7]) >= 0.8


def test_position_counts_at_home_and_nowhere_else(run):
    def change_on_moving(warming):
        cells = LAND.cells(warming)[::7]
        moved = cells.assign(longitude=cells["longitude"] + 30)
        return (run.predict(cells)["probability"] - run.predict(moved)["probability"]).abs().max()

    assert change_on_moving(0) > 0.02 and change_on_moving(3) == 0


def test_one_point_on_slightly_warmer_layers_gets_the_maps_score(run, tmp_path):
    layers = LAND.write(tmp_path / "layers", 0.1)
    LAND.cells()[["latitude", "longitude"]][5050:5051].to_csv(tmp_path / "p.csv", index=False)
    found = run.predict(tmp_path / "p.csv", [f"data.rasters={layers}"])
    map_species(run, layers, out=tmp_path / "map.tif")
    with rasterio.open(tmp_path / "map.tif") as mapped:
        assert found["probability"].item() == pytest.approx(mapped.read(1)[50, 50], abs=1e-4)
    assert found["at_home"].item() == "no"


def test_a_survey_in_a_warmer_climate_is_scored_without_position(cli, run, tmp_path):
    survey = LAND.cells(3).assign(planted=LAND.range(3).ravel().astype(int))[::7]
    survey.to_csv(tmp_path / "survey.csv", index=False)
    out = tmp_path / "metrics.json"
    result = cli("eval", run.folder, "--data", tmp_path / "survey.csv", "--out", out)
    assert "another climate than the training data (chiefly temperature)" in result.err
    expected = roc_auc_score(survey.pop("planted"), run.predict(survey)["probability"])
    assert json.loads(out.read_text())["test"]["auc"] == pytest.approx(expected) and expected > 0.97


def test_the_onnx_file_tells_the_climates_apart_by_itself(cli, today, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    # Tracing takes long for each copy in the ensemble.
    few = ["observers=null", "data.folds=0", "model.members.forest.depth=3"]
    run = frame.run("suitability", few, data=today, out=tmp_path / "run", profile="smoke")
    assert cli("export", run.folder, "--out", tmp_path / "model.onnx").code == 0
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    steps = json.loads(session.get_modelmeta().custom_metadata_map["preprocessing"])
    for warming, west, at_home in [(0, 10, 1), (3, 10, 0), (0, 40, 0)]:
        cells = LAND.cells(warming, west)[::7]
        feed = {"context": ContextEncoder(steps["context_statistics"]).encode(cells)}
        scores, used = session.run(["probability", "at_home"], feed)
        assert (used == at_home).all()
        np.testing.assert_allclose(scores[:, 0], run.predict(cells)["probability"], atol=1e-4)


@pytest.mark.parametrize(("setting", "counts"), [("model.position", False), ("data.home", True)])
def test_position_can_be_left_out_or_kept_everywhere(today, tmp_path, setting, counts):
    settings = [f"{setting}=false", "observers=null", "data.background_points=300"]
    run = frame.run("suitability", settings, data=today, out=tmp_path, profile="smoke")
    cells = LAND.cells(3 * counts)[::97]
    moved = cells.assign(longitude=cells["longitude"] + 30)
    assert run.predict(cells)["probability"].equals(run.predict(moved)["probability"]) != counts


def test_categories_alone_tell_the_region_and_not_the_climate(tmp_path):
    cells = LAND.cells()[::23]
    table = cells[["latitude", "longitude"]].assign(soil=np.where(cells["soil_ph"] > 6, "a", "b"))
    table.assign(species=np.where(cells["rainfall"] > 900, "wet", "dry")).to_csv(
        tmp_path / "records.csv", index=False
    )
    settings = ["data.categorical=[soil]", "observers=null"]
    run = frame.run("suitability", settings, data=tmp_path, out=tmp_path / "run", profile="smoke")
    asked = pd.DataFrame({"latitude": 47.0, "longitude": [13.0, 40.0], "soil": "a"})
    assert run.predict(asked, top=1)["at_home"].tolist() == ["yes", "no"]
