"""Thinning, flags, the background's reach, the size of blocks, and splits that follow tiles."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from rasterio.transform import from_origin
from scipy.ndimage import gaussian_filter
from sklearn.metrics.pairwise import haversine_distances

import frame
from frame.config.schema import load_sized

pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")

ALL_TRAIN = {"background": "target_group", "background_points": 500, "val": 0, "test": 0}
POSITION = ["latitude", "longitude"]


def kilometres(one, other):
    return 6371 * haversine_distances(np.radians(one[POSITION]), np.radians(other[POSITION]))


def scattered(count, south, west, side, seed=0):
    places = np.random.default_rng(seed).uniform(0, side, (count, 2)) + np.array([south, west])
    return pd.DataFrame(places.round(5), columns=POSITION)


@pytest.fixture
def world(geotiff):
    """Cells of one degree."""
    values = np.random.default_rng(0).random((1, 180, 360), np.float32)
    geotiff("rain.tif", values, crs="EPSG:4326", transform=from_origin(-180, 90, 1, 1))


@pytest.fixture
def save(tmp_path):
    def write(*tables):
        pd.concat(tables).to_csv(tmp_path / "records.csv", index=False)
        return tmp_path

    return write


def test_a_species_keeps_one_record_in_a_cell_whatever_the_order(world, save, opened):
    table = scattered(200, 40, 0, 5).assign(species=["a", "b"] * 100)
    data = opened(save(table, table[:7]), **ALL_TRAIN, thin="cell")
    kept = data.table.query("role == 'presence'")
    cells = len(table.assign(**(table[POSITION] // 1)).drop_duplicates())
    assert (
        len(kept)
        == cells
        == len(kept.assign(**(kept[POSITION] // 1)).value_counts(["species", *POSITION]))
    )
    assert sorted(data.dropped.values()) == [7, 200 - cells] and all(
        p.filtered for p in data.problems
    )
    other = opened(save(table[::-1]), **ALL_TRAIN, thin="cell").table.query("role == 'presence'")
    assert set(other["latitude"]) == set(kept["latitude"])


def test_thinned_records_lie_apart_and_no_more_are_dropped_than_need_be(save, opened):
    table = scattered(300, 60, 179, 1).assign(species=["a", "b"] * 150)
    kept = opened(save(table), **ALL_TRAIN, thin=12).table.query("species == 'a'")
    assert (kilometres(kept, kept) + 99 * np.eye(len(kept))).min() > 12
    assert kilometres(table[::2], kept).min(1).max() <= 12


def test_gbifs_flags_are_acted_on_and_its_download_is_cited(tmp_path, world, opened):
    issues = ["", "COORDINATE_ROUNDED;GEODETIC_DATUM_ASSUMED_WGS84"] * 15
    issues += ["COORDINATE_ROUNDED;COUNTRY_COORDINATE_MISMATCH"] * 7 + ["ZERO_COORDINATE"] * 3
    table = scattered(40, 40, 0, 9).set_axis(["decimalLatitude", "decimalLongitude"], axis=1)
    table = table.assign(gbifID=range(40), species="Exempla prima", speciesKey=7, issue=issues)
    with zipfile.ZipFile(tmp_path / "0012345-240101000000000.zip", "w") as archive:
        archive.writestr("occurrence.txt", table.to_csv(sep="\t", index=False))
        archive.writestr("metadata.xml", "<eml>10.15468/dl.abc123</eml>")
    data = opened(tmp_path, **ALL_TRAIN)
    assert data.facts["presences"] == [30] and data.dropped == {
        "GBIF flags it: COUNTRY_COORDINATE_MISMATCH": 7,
        "GBIF flags it: ZERO_COORDINATE": 3,
    }
    assert data.citations()[0].endswith("https://doi.org/10.15468/dl.abc123")
    assert opened(tmp_path, **ALL_TRAIN, keep=["flagged"]).facts["presences"] == [40]


@pytest.mark.parametrize(("reach", "km"), [("auto", 500), (120, 120)])
def test_random_points_fill_the_reach_of_the_records_and_no_more(world, save, opened, reach, km):
    records = scattered(20, 61, 179.5, 0.4).assign(species="a")
    data = opened(save(records), **ALL_TRAIN, reach_km=reach)
    distances = kilometres(data.table.query("role == 'background'"), records).min(1)
    assert len(distances) == 500 and 0.95 * km < distances.max() < 1.05 * km
    assert 0.2 < (distances < km / 2).mean() < 0.38  # Evenly by area.
    assert f"within {km} km" in data.facts["background"]


def test_records_on_another_continent_are_no_background(world, save, opened):
    near = scattered(60, 40, 0, 3).assign(species=["a", "b"] * 30)
    far = scattered(30, -20, -60, 3, 1).assign(species="c")
    data = opened(save(near, far), **ALL_TRAIN, reach_km="auto")
    absent = data.tabular(np.arange(len(data)))["absent"].numpy() > 0
    assert set(data.table["species"][absent[:, 0]]) == {"b"}
    assert (
        kilometres(data.table[absent[:, 2]], far).min(1).max() < 525 and absent[:, 2].sum() == 500
    )


@pytest.mark.parametrize("km", [10, 40])
def test_blocks_span_the_planted_range_of_autocorrelation(save, opened, km):
    """White noise under a Gaussian blur of deviation s has a correlation of 0.1 at 3.03 s."""
    rng, table = np.random.default_rng(1), scattered(1500, 0, 20, 9)
    pixels = (table[POSITION].to_numpy() - [0, 20]).T * 111.2 / 4
    for name in ("rain", "slope", "soil"):
        table[name] = gaussian_filter(rng.normal(size=(251, 251)), km / 4)[*pixels.astype(int)]
    table["species"] = rng.choice(["a", "b"], len(table))
    facts = opened(save(table), **ALL_TRAIN, folds=5, block_km="autocorrelation").facts
    assert facts["autocorrelation_km"] == pytest.approx(3.03 * km, rel=0.3)
    assert (
        facts["autocorrelation_km"]
        <= facts["block_km"]
        <= max(100, 1.7 * facts["autocorrelation_km"])
    )


def test_each_species_is_cut_into_its_own_quarters_and_warm_end(save, opened, reopened):
    narrow = scattered(80, 10, 179, 2).assign(species="narrow")
    table = pd.concat([narrow, scattered(200, 0, 170, 20, 1).assign(species="wide")])
    table = table.assign(
        longitude=(table["longitude"] + 180) % 360 - 180, bio1=table["latitude"] ** 2
    )
    options = {**ALL_TRAIN, "folds": 3, "transfer": True}
    data = opened(save(table), **options)
    batch = data.tabular(np.arange(280))
    for species, (own, count) in enumerate([(slice(0, 80), 80), (slice(80, 280), 200)]):
        assert batch["region"][own, species].bincount().tolist() == [count // 4] * 4
        warm = batch["warm"][:, species].numpy() == 0
        assert (
            warm[own].sum() == count // 5 and table["bio1"][warm].min() > table["bio1"][~warm].max()
        )
    assert list(data.splits()) == ["train", "cv", "region", "warm"]
    assert (
        reopened(data, save(table), "evaluate", **options)
        .tabular(np.arange(280))["region"]
        .equal(batch["region"])
    )
    assert list(reopened(data, save(table[:200]), "evaluate", **options).splits()) == [
        "train",
        "cv",
    ]


@pytest.mark.parametrize("setting", ["data.thin=5", "data.reach_km=90", "data.warmth=rainfall"])
def test_a_setting_of_suitability_is_refused_where_it_would_be_idle(setting, tmp_path):
    with pytest.raises(frame.FrameError, match="would change nothing"):
        frame.run("baselines/context_only", [setting], profile="smoke", out=tmp_path)


def test_a_default_split_and_patch_follow_the_plots_of_neon(real_data):
    recipe, data = load_sized(frame.Registry(), "suitability_dvit", (), None, real_data / "neon")
    assert data.table.groupby("plot_file")["split"].nunique().max() == 1
    assert set(data.splits()) == {"train", "val", "test"}
    assert data.trait("patch_room") == 40 and recipe.data.dump()["patch"] == 32
    off_its_tile = [(data[row]["rgb"] == 0).all(0).any() for row in range(0, len(data), 7)]
    assert np.mean(off_its_tile) < 0.25
