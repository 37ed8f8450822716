import json
import shutil
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import rasterio
from PIL import Image
from sklearn.preprocessing import StandardScaler

import frame
from frame_wildlife.observations import ObservationDataset, ObservationOptions
from frame_wildlife.observations.context import ContextEncoder

pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")


@pytest.fixture
def survey(tmp_path):
    rng = np.random.default_rng(0)
    kind = np.arange(40) % 4
    table = pd.DataFrame(
        {
            "latitude": rng.uniform(40, 50, 40),
            "longitude": rng.uniform(-5, 5, 40),
            "species": np.array(["241", "4911", "007", "7"])[kind],
            "split": ["train"] * 30 + ["test"] * 10,
            "rain": np.r_[rng.uniform(500, 900, 39), 5000],
            "plotID": rng.integers(0, 99, 40),
            "genus": "Pinus",
            "leaf_length": kind * 2.5,
        }
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    return table


def test_the_context_is_standardised_on_the_training_rows_alone(tmp_path, survey, opened):
    data = opened(tmp_path)
    values = survey[["latitude", "longitude", "rain"]].to_numpy()
    standard = StandardScaler().fit(values[:30]).transform(values)
    north, east = np.radians(values[:, :2]).T
    expected = np.c_[
        standard[:, :2], np.sin(north), np.cos(north), np.sin(east), np.cos(east), standard[:, 2]
    ]
    np.testing.assert_allclose([data[row]["context"] for row in range(40)], expected, atol=1e-5)
    saved = json.loads(json.dumps(data.facts, sort_keys=True))["context_statistics"]
    np.testing.assert_allclose(ContextEncoder(saved).encode(survey), expected, atol=1e-5)


def test_ids_and_traits_of_the_species_stay_out_of_the_context(tmp_path, survey, opened, capsys):
    assert opened(tmp_path).encoder.variables == ["rain"]
    told = capsys.readouterr().err
    assert "plotID: named as" in told and "leaf_length: the same in all rows of a species" in told
    assert opened(tmp_path, environment=["leaf_length"]).encoder.variables == ["leaf_length"]


def test_new_data_gets_the_runs_labels_and_range(tmp_path, survey, text, opened, reopened):
    trained = opened(tmp_path)
    assert trained.facts["labels"] == ["007", "241", "4911", "7"]
    file = text("new/t.csv", "lat,lon,species,RAIN", "45,0,7,700", "60,0,new,9000", "45,0,,NA")
    new = reopened(trained, file, "predict")
    assert [new[row]["label"].item() for row in range(3)] == [3, 4, -1]
    assert new.remarks()["outside_training_range"].tolist() == ["", "latitude; rain", ""]
    with pytest.raises(frame.FrameError, match="trained with the variable 'rain'"):
        reopened(trained, text("new/t.csv", "lat,lon", "45,0"), "predict")


def test_every_faulty_row_has_its_reason(text, geotiff, opened):
    transform = rasterio.Affine(1, 0, 0, 0, -1, 50)
    geotiff("a.tif", np.ones((3, 10, 10), np.uint8), crs="EPSG:4326", transform=transform)
    rows = {
        "45,5,a,train,1": None,
        "46,5,b,train,2": None,
        "46,6,b,train,wet": "rain 'wet' is no number",
        ",5,a,train,1": "no position",
        "45N,5,a,train,1": "no position in decimal degrees",
        "-118,34,a,train,1": "look swapped",
        "5,45,a,train,1": "on it if swapped",
        "3766000,360000,a,train,1": "impossible",
        "0,0,a,train,1": "0, 0",
        "20,20,a,train,1": "off the imagery",
        "45,5,,train,1": "no species",
        "45,5,b,test,1": "at the very position of one in train",
        "47,5,c,test,1": "has no row in train",
    }
    data = opened(text("t.csv", "lat,lon,species,split,rain", *rows), environment=["rain"])
    reasons = {problem.row: problem.reason for problem in [*data.problems, *data.audit()]}
    for row, expected in enumerate(rows.values(), 2):
        assert expected in reasons[row] if expected else row not in reasons


def test_a_patch_above_the_limit_is_refused(tmp_path, survey, opened):
    with pytest.raises(frame.FrameError, match="4096"):
        opened(tmp_path, patch=5000)


def test_a_table_with_no_usable_row_still_reports_them(text, opened):
    data = opened(text("t.csv", "lat,lon,species,rain", "-118,34,a,1", "-117,34,b,2"))
    assert (len(data), len(data.problems), len(data.audit())) == (0, 2, 0)


@pytest.mark.parametrize("folder", ["patches/{}", "patches-{}"], ids=["2021", "2022"])
def test_geolifeclef_joins_patches_and_environment_by_id(
    tmp_path, text, picture, opened, claimants, folder
):
    header = "observation_id;latitude;longitude;species_id;subset"
    text(
        "observations/observations_fr_train.csv",
        header,
        "10561949;45.7;1.4;241;train",
        "10000001;45.1;1.2;241;val",
    )
    text("observations/observations_us_train.csv", header, "20000173;33.1;-116.1;4911;train")
    test = text(
        "observations/observations_us_test.csv",
        "observation_id;latitude;longitude",
        "20000193;28.1;-82.6",
    )
    text(
        "pre-extracted/environmental_vectors.csv",
        "observation_id;bio_1;bdticm",
        "20000173;20.5;",
        "10561949;11.5;900",
    )
    for seed, (country, path) in enumerate(
        [("fr", "49/19/10561949"), ("us", "73/01/20000173"), ("us", "93/01/20000193")]
    ):
        stem = tmp_path / folder.format(country) / path
        stem.parent.mkdir(parents=True)
        picture(seed, (256, 256)).save(f"{stem}_rgb.jpg")
        picture(seed + 9, (256, 256)).convert("L").save(f"{stem}_near_ir.jpg")
    with pytest.raises(frame.FrameError, match=r"only 256 pixels wide; set data\.patch=256"):
        opened(tmp_path, patch=257)
    data = opened(tmp_path)
    assert claimants(tmp_path) == claimants(test) == ["geolifeclef"]
    assert data.facts["labels"] == ["241", "4911"]
    assert data.table["bio_1"].tolist() == [11.5, 20.5]
    assert "01/00/10000001_rgb.jpg' is missing" in data.problems[0].reason
    unlabelled = opened(test, purpose="predict")
    assert unlabelled.table["observation_id"].tolist() == ["20000193"]
    np.testing.assert_array_equal(
        unlabelled[0]["nir"][0], np.asarray(Image.open(f"{stem}_near_ir.jpg"))[96:160, 96:160]
    )


def test_gbif_labels_by_species_key_and_takes_quotes_as_letters(tmp_path, opened, claimants):
    rows = [
        "gbifID|locality|species|speciesKey|taxonKey|decimalLatitude|decimalLongitude|year",
        '1|"Oak Hill|Morus alba|10|11|10|10|2020',
        '2|by the 12"|Morus alba|10|12|20|20|',
        "3||Morus alba|20|20|30|30|2021",
    ]
    with zipfile.ZipFile(tmp_path / "0001.zip", "w") as archive:
        archive.writestr("0001.csv", "\n".join(rows).replace("|", "\t"))
    table = opened(tmp_path).table
    assert claimants(tmp_path) == ["gbif"]
    assert table["species"].tolist() == ["Morus alba (10)", "Morus alba (10)", "Morus alba (20)"]
    assert table["date"].tolist() == ["2020", "", "2021"]


@pytest.fixture
def gbif_zip(real_data, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "tiles").symlink_to(real_data / "trees" / "tiles")
    return shutil.copy(real_data / "formats/gbif/trees.zip", tmp_path / "data")


def test_the_real_gbif_download_names_each_unusable_row(gbif_zip, opened):
    data = opened(gbif_zip)
    causes = ("absence", "FOSSIL", "0, 0", "no position", "uncertain by 30000", "rank GENUS")
    found = Counter(cause for each in data.problems for cause in causes if cause in each.reason)
    assert (len(data), len(data.problems)) == (191, 9)
    assert [found[cause] for cause in causes] == [2, 1, 1, 1, 3, 1]


def test_the_real_gbif_download_trains_and_predicts_its_names(gbif_zip, tmp_path, opened):
    run = frame.run(
        "dvit_daf_b", ["train.epochs=1"], data=gbif_zip, profile="smoke", out=tmp_path / "run"
    )
    assert run.evaluate()["test"] == pytest.approx(run.metrics["test"])
    assert set(run.predict(gbif_zip)["species"]) <= set(opened(gbif_zip).table["species"])


def test_the_real_geolifeclef_extract_reports_its_missing_patches(real_data, opened):
    root = real_data / "formats" / "geolifeclef2022"
    data = opened(root)
    assert len(data) + len(data.problems) == 2000 and len(data) > 0
    assert all(problem.reason.endswith("is missing") for problem in data.problems)
    assert data[0]["rgb"].shape == (3, 64, 64)


@pytest.mark.parametrize(
    ("folder", "name", "count"),
    [
        ("zebras", "photo_table", 362),
        ("zebras/images", "photo_folders", 362),
        ("trees", "observation_table", 2994),
        ("trees_glc22", "geolifeclef", 2994),
        ("nsw", "observation_table", 3323),
    ],
)
def test_real_data_is_read_whole_by_one_dataset(real_data, opened, claimants, folder, name, count):
    assert claimants(real_data / folder) == [name]
    data = opened(real_data / folder)
    assert (len(data), list(data.problems)) == (count, [])


class Sightings(ObservationDataset):
    """As an outside author writes one: a plain table, with its own index and types."""

    def list_rows(self, path):
        table = pd.DataFrame(json.loads(path.read_text())).set_index("rain", drop=False)
        return table.assign(date=pd.to_datetime(table["date"]))


def test_a_plain_table_is_all_that_a_reader_gives(tmp_path, survey, opened):
    table = survey.assign(species=[241, None, 7, 7] * 10, date="2024-03-15")
    table.to_json(tmp_path / "t.json", orient="records")
    data = Sightings("train", 0, None, None, options=ObservationOptions(path=tmp_path / "t.json"))
    assert (data.facts["labels"], data.encoder.variables) == (["241", "7"], ["rain"])
    assert set(data.table["date"]) == {"2024-03-15"}
    assert str(data.problems[0]) == "t.json, row 2: no species"
    assert list(data.input_files()) == [tmp_path / "t.json"]


def test_a_dataframe_is_predicted_as_its_csv_is(tmp_path, survey, geotiff):
    grid = {"crs": "EPSG:4326", "transform": rasterio.Affine(1, 0, -5, 0, -1, 50)}
    layer = geotiff("heat.tif", np.arange(100, dtype=np.float32).reshape(1, 10, 10), **grid)
    arguments = {"data": tmp_path / "t.csv", "profile": "smoke", "out": tmp_path / "run"}
    overrides = {"train.epochs": 1, "observers.report": None, "data.rasters": str(layer)}
    run = frame.run("baselines/context_only", overrides, **arguments)
    new = survey.rename(columns={"latitude": "Lat"}).assign(heat=3.5).iloc[::-3]
    new.to_csv(tmp_path / "new.csv", index=False)
    pd.testing.assert_frame_equal(run.predict(new), run.predict(tmp_path / "new.csv"))
    pd.testing.assert_frame_equal(run.predict(survey), run.predict(tmp_path / "t.csv"))
    with pytest.raises(frame.FrameError, match="DataFrame"):
        run.predict([1, 2])
