"""One run at 60° north, on a species with a planted niche and on one that is only a cluster."""

import shutil

import numpy as np
import pandas as pd
import pytest
import rasterio
from mapping.planted import Land, cell_areas, true_auc
from PIL import Image
from rasterio.transform import from_origin
from review.driving import chromium
from sklearn.metrics import roc_auc_score

import frame
from frame_wildlife.mapping import map_change, map_species
from frame_wildlife.mapping.areas import square_km
from frame_wildlife.mapping.cells import Cells
from frame_wildlife.observations.coarsening import square_centres
from frame_wildlife.rasters.layers import Rasters

LAND = Land(north=63)
WARMING = {"ssp126 2050": 1, "ssp585 2050": 2, "ssp585 2070": 3}
CLUSTER = "<i>cluster"
QUICK = ["data.background=random", "data.background_points=1500", "data.folds=3", "train.epochs=2"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("land")
    records = pd.concat([LAND.records(400), LAND.cluster().assign(species=CLUSTER)])
    records.to_csv(LAND.write(folder / "today") / "records.csv", index=False)
    for name, degrees in WARMING.items():
        (LAND.write(folder.joinpath("future", *name.split()), degrees) / "soil_ph.tif").unlink()
    return folder


@pytest.fixture(scope="module")
def run(home):
    smaller = ["model.members.kernel.centres=100", "model.members.forest.trees=10"]
    return frame.run("suitability", [*QUICK, *smaller], data=home / "today", out=home / "run")


@pytest.fixture(scope="module")
def change(run, home):
    return map_change(run, home / "future", out=home / "change").set_index(["species", "scenario"])


def read(file, band="planted"):
    with rasterio.open(file) as raster:
        return raster.read(raster.descriptions.index(band) + 1 if band else None)


def test_the_reported_transfer_is_the_true_one_in_a_new_land(run):
    other = Land(seed=1, north=63)
    found = run.predict(other.cells(west=40)).query("species == 'planted'")["probability"]
    assert run.metrics["region"]["auc/planted"] == pytest.approx(
        true_auc(found, other.chance()), abs=0.05
    )


def test_a_niche_is_good_for_transfer_and_a_cluster_is_not(run):
    table = pd.read_csv(run.folder / "species.csv", index_col="species")
    assert table["transfer"].to_dict() == {
        CLUSTER: "not to be used",
        "planted": "good for transfer",
    }
    assert table.loc[CLUSTER, "today"] == "good for today"
    assert table.loc[CLUSTER, "cv_position_auc"] > 0.93
    assert (table["cv_auc_low"] < table["cv_auc"]).all() and (
        table["cv_auc"] < table["cv_auc_high"]
    ).all()


def test_position_alone_scores_as_a_kernel_worked_out_apart(run):
    data = run.open(None, purpose="evaluate")
    batch = {key: value.numpy() for key, value in data.tabular(np.arange(len(data))).items()}
    north, east = data.table[["latitude", "longitude"]].to_numpy().T
    squares = np.subtract.outer(north, north) ** 2 + np.subtract.outer(east, east) ** 2 / 4
    nearness = (squares + 0.01) ** -2 * batch["learns"][:, batch["fold"]].T
    yes, no = (batch[key][:, 1] for key in ("present", "absent"))
    expected = roc_auc_score(yes, (nearness @ yes) / (nearness @ no), sample_weight=yes + no)
    assert run.metrics["cv"]["position_auc/planted"] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("scenario", WARMING)
def test_the_areas_of_loss_and_gain_are_the_planted_ones(change, home, scenario):
    row, km2 = change.loc["planted", scenario], cell_areas(63)
    was, will = LAND.range(), LAND.range(WARMING[scenario])
    assert row["loss_km2"] == pytest.approx((km2 * (was & ~will)).sum(), rel=0.1)
    assert row["gain_km2"] == pytest.approx((km2 * (will & ~was)).sum(), rel=0.1)
    classes = read(home / f"change/{scenario.replace(' ', '_')}.change.tif")
    lost, stable, gained = ((km2 * (classes == code)).sum() for code in (1, 2, 3))
    areas = row[["today_km2", "future_no_dispersal_km2", "future_full_dispersal_km2"]].tolist()
    assert areas == pytest.approx([lost + stable, stable, stable + gained], rel=0.01)
    assert row["loss_members_low_percent"] < row["loss_members_high_percent"]
    assert (row["period"], row["verdict"]) == (scenario[-4:], "good for transfer")


def test_agreement_counts_the_scenarios_of_each_period_and_the_members(change, home):
    out = home / "change"
    classes = [read(out / f"{name.replace(' ', '_')}.change.tif") for name in WARMING]
    inside = np.isin(classes, (2, 3))
    assert (read(out / "agreement.tif") == (100 * inside.mean(0)).round()).all()
    assert (read(out / "agreement.2050.tif") == 100 * inside[:2].mean(0)).all()
    members, away = read(out / "ssp126_2050.members.tif"), abs(LAND.layers["temperature"] - 13.5)
    assert members[away < 0.5].mean() > 95 and members[abs(away - 2.7) < 0.2].mean() < 85
    methods = (out / "methods.md").read_text()
    assert (
        "3 scenarios" in methods
        and "soil_ph stayed as today" in methods
        and "not clamped" in methods
    )


def test_no_change_of_climate_is_no_change_of_range_and_far_cells_are_counted_apart(
    run, home, tmp_path
):
    same = map_change(run, home / "today", CLUSTER, out=tmp_path, within=60).iloc[0]
    assert same["loss_km2"] == same["gain_km2"] == 0 < same["beyond_today_km2"]
    whole = map_change(run, home / "today", CLUSTER, out=tmp_path, within=np.inf).iloc[0]
    assert whole["today_km2"] == pytest.approx(
        same["today_km2"] + same["beyond_today_km2"], rel=1e-4
    )


@pytest.mark.parametrize(
    ("crs", "grid", "km2"),
    [
        ("EPSG:4326", from_origin(-180, 90, 3.6, 1.8), 510_065_622),
        ("EPSG:3035", from_origin(4e6, 5e6, 1000, 1000), 10_000),
        # At 60° north, Mercator stretches each side by two, less the ellipsoid's 0.3% in area.
        ("EPSG:3857", from_origin(0, 8_404_738, 100, 100), 25.084),
    ],
)
def test_the_areas_are_true_in_any_projection(tmp_path, crs, grid, km2):
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 100, 100, 1, crs, grid, "float32"):
        pass
    cells = Cells(Rasters(tmp_path).layer("a"), None, None, 10**6)
    assert sum(square_km(cells, part).sum() for part in cells.parts()) == pytest.approx(
        km2, rel=1e-3
    )


def test_a_map_gives_mess_by_the_training_sites_and_clamps_on_request(run, home, tmp_path):
    layers = LAND.write(tmp_path / "hot", 6)
    map_species(run, layers, "planted", out=tmp_path / "free.tif")
    map_species(run, layers, "planted", out=tmp_path / "held.tif", clamp=True)
    known, heat = (
        pd.read_csv(run.folder / "split.csv")["temperature"],
        LAND.layers["temperature"] + 6,
    )
    hot = heat > known.max() + 1
    mess, unlike, _ = read(tmp_path / "free.novelty.tif", None)
    np.testing.assert_allclose(
        mess[hot], 100 * (known.max() - heat[hot]) / np.ptp(known), atol=0.01
    )
    with rasterio.open(tmp_path / "free.novelty.tif") as raster:
        assert {raster.tags(2)[f"VALUE_{code:.0f}"] for code in unlike[hot]} == {"temperature"}
    edge = LAND.cells(west=40).assign(
        temperature=run.facts["context_statistics"]["temperature"]["max"]
    )
    expected = run.predict(edge[hot.ravel()]).query("species == 'planted'")["probability"]
    np.testing.assert_allclose(read(tmp_path / "held.tif")[hot], expected, atol=2e-3)
    assert (read(tmp_path / "free.tif")[hot] < expected).mean() > 0.9
    for name, said in (("free", "not clamped"), ("held", "clamped to the training range")):
        with rasterio.open(tmp_path / f"{name}.tif") as raster:
            assert raster.tags()["CLAMPING"] == said


def test_a_map_that_is_not_to_be_used_says_so_on_its_face(run, home, change, tmp_path):
    def has_banner(file):
        return (np.asarray(Image.open(file).convert("RGB")) == (163, 21, 21)).all(2).sum() > 500

    assert has_banner(home / "change/i_cluster.png") and not has_banner(home / "change/planted.png")
    for layers, verdict in (
        (home / "today", "good for today"),
        (LAND.write(tmp_path / "f", 2), "not to be used"),
    ):
        map_species(run, layers, CLUSTER, out=tmp_path / "map.tif", cell=20_000)
        assert has_banner(tmp_path / "map.png") == (verdict == "not to be used")
        with rasterio.open(tmp_path / "map.tif") as raster:
            assert raster.tags(1)["VERDICT"] == verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--future", "run"), "has none of the run's variables"),
        (("--future", "future", "--within", 0), "1 km or more"),
        (("--future", "future", "--threshold", "p11"), "did you mean 'p10'"),
        (("--future", "future", "data.rasters=today"), "by --data"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(cli, run, home, monkeypatch, options, message):
    monkeypatch.chdir(home)
    result = cli("change", "run", *options, "--out", "refused")
    assert result.code == 2 and message in result.err and not (home / "refused").exists()


def test_a_users_own_file_is_not_replaced(cli, run, home, tmp_path):
    shutil.copy(home / "today/rainfall.tif", tmp_path / "today.tif")
    result = cli("change", run.folder, "--future", home / "future", "--out", tmp_path)
    assert result.code == 2 and "--overwrite" in result.err and len([*tmp_path.iterdir()]) == 1


def test_the_methods_hold_the_runs_own_figures_and_mark_their_gaps(run, home):
    text = (run.folder / "odmap.md").read_text()
    kept, region = sum(run.facts["presences"]), run.metrics["region"]
    for words in (
        f"from {kept} presence records **[TO FILL: their source]**",
        f"after leaving out {600 - kept} rows",
        f"held-out regions was {region['auc']:.2f} (95% interval {region['auc_low']:.2f} to",
        f"blocks of {run.facts['block_km']:g} km",
        f"numpy {np.__version__}",
        *(f"## {part}\n" for part in ("Overview", "Data", "Model", "Assessment", "Prediction")),
    ):
        assert words in text
    assert home.name not in text and "<i>" not in text
    assert pd.read_csv(run.folder / "dropped.csv")["rows"].sum() == 600 - kept


def test_the_records_that_a_page_draws_are_the_centres_of_squares(run):
    squares = pd.read_csv(run.folder / "squares.csv")[["latitude", "longitude"]].to_numpy().T
    np.testing.assert_allclose(square_centres(*squares, 10), squares)


def test_the_report_finds_a_species_offline_on_a_narrow_screen(run):
    with chromium() as browser:
        page = browser.new_page(offline=True, viewport={"width": 340, "height": 700})
        page.goto((run.folder / "report.html").as_uri())
        for typed, name in (("PLAN", "planted"), ("good for today; not", CLUSTER)):
            page.fill("input[type=search]", typed)
            shown = page.locator("article:visible")
            assert shown.locator("h3").all_inner_texts() == [name]
            assert page.locator(".list tbody tr:visible").count() == 1
            assert (
                shown.locator("svg polyline").count() == 3 and shown.locator("table").count() == 3
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= 340
        page.fill("input[type=search]", "")
        page.click("text=planted >> nth=0")
        assert (
            "temperature" in page.locator("article:visible table >> nth=1").inner_text().split()[4]
        )
