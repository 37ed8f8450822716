"""WorldClim's, CHELSA's, Maxent's and biomod2's files, and netCDF, as they download."""

import numpy as np
import pandas as pd
import pytest
from rasterio.transform import from_origin
from scipy.io import netcdf_file

import frame
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.rasters.names import meaning, variable_key

pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")

ROWS, COLUMNS = np.indices((20, 20))
WARMTH, RAIN = 5 + 0.6 * ROWS + 0.1 * COLUMNS, 600.0 + 25 * COLUMNS + 3 * ROWS
CELLS = np.random.default_rng(0).permutation(400)[:60]
PLACES = pd.DataFrame({"latitude": 47.95 - CELLS // 20 / 10, "longitude": 10.05 + CELLS % 20 / 10})
SUITABILITY = {"background": "target_group", "background_points": 200, "val": 0, "test": 0}


@pytest.fixture
def layer(geotiff):
    def write(path, *bands, dtype="float32", **attributes):
        grid = {"crs": "EPSG:4326", "transform": from_origin(10, 48, 0.1, 0.1)}
        return geotiff(path, np.stack(bands).astype(dtype), attributes=attributes, **grid)

    return write


@pytest.fixture
def records(tmp_path):
    (folder := tmp_path / "now").mkdir(exist_ok=True)
    PLACES.assign(species="Exempla prima").to_csv(folder / "records.csv", index=False)
    return folder


def at_records(rasters, name):
    return rasters.environment(*PLACES.to_numpy().T, [name])[name].to_numpy()


def assert_holds(found, layer):
    np.testing.assert_allclose(found, layer.ravel()[CELLS], atol=0.06)


@pytest.mark.parametrize(
    ("name", "key", "scenario"),
    [
        ("wc2.1_30s_bio_12", "bio12", ""),
        ("wc2.0_bio_10m_01", "bio1", ""),
        ("wc2.1_2.5m_tmin_01", "tmin1", ""),
        (
            "wc2.1_10m_bioc_EC-Earth3-Veg_ssp245_2041-2060_7",
            "bio7",
            "EC-Earth3-Veg ssp245 2041-2060",
        ),
        ("cc85bi7012", "bio12", "cc rcp85 2070"),
        ("CHELSA_bio10_01", "bio1", ""),
        ("CHELSA_bio10_1981-2010_V.2.1", "bio10", ""),
        ("CHELSA_bio1_2011-2040_gfdl-esm4_ssp370_V.2.1", "bio1", "2011-2040 gfdl-esm4 ssp370"),
        ("CHELSA_ukesm1-0-ll_ssp585_bio05_2071-2100_V.2.1", "bio5", "ukesm1-0-ll ssp585 2071-2100"),
        ("CHELSA_gdd5_2041-2070_mri-esm2-0_ssp126_V.2.1", "gdd5", "2041-2070 mri-esm2-0 ssp126"),
        ("CHELSA_gdd5_1981-2010_V.2.1", "gdd5", ""),
        ("rain_current", "rain", ""),
        ("rain_2070", "rain", "2070"),
        ("bio1_sd", "bio1sd", ""),
        ("ndvi_2020", "ndvi2020", ""),
        ("dist_2100m", "dist2100m", ""),
    ],
)
def test_a_name_gives_its_variable_and_scenario(name, key, scenario):
    assert (variable_key(name), meaning(name).scenario) == (key, scenario)


@pytest.mark.parametrize("names", [("bio01", "bio02"), ("wc2_1", "wc2_2"), None])
def test_worldclims_bands_of_the_future_pair_with_its_files_of_today(
    tmp_path, records, layer, opened, reopened, names
):
    layer("now/wc2.1_10m_bio_1.tif", WARMTH), layer("now/wc2.1_10m_bio_2.tif", RAIN / 100)
    bands = [WARMTH + 3, RAIN / 90, *[WARMTH] * (0 if names else 17)]
    named = {"descriptions": names} if names else {}
    file = layer("wc2.1_10m_bioc_MIROC6_ssp245_2061-2080.tif", *bands, **named)
    future = reopened(opened(records, **SUITABILITY), records, "predict", rasters=file).table
    assert_holds(future["bio1"], WARMTH + 3), assert_holds(future["bio2"], RAIN / 90)


def test_chelsa_is_read_in_degrees_with_its_tags_or_without(tmp_path, layer):
    packed = ((WARMTH + 273.15) * 10).round()
    tags = {"scales": [0.1], "offsets": [-273.15]}
    layer("a/CHELSA_bio1_1981-2010_V.2.1.tif", packed, dtype="uint16", **tags)
    layer("b/CHELSA_bio1_1981-2010_V.2.1.tif", packed, dtype="uint16")
    layer("c/CHELSA_bio1_1981-2010_V.2.1.tif", WARMTH)
    layer("d/CHELSA_bio10_01.tif", (WARMTH * 10).round(), dtype="int16")
    layer("b/CHELSA_bio12_1981-2010_V.2.1.tif", RAIN * 10, dtype="uint16")
    for folder in "abcd":
        assert_holds(at_records(Rasters(tmp_path / folder), "bio1"), WARMTH)
    assert_holds(at_records(Rasters(tmp_path / "b"), "bio12"), RAIN)
    # A run of an earlier release knows the layer by its file's name, and learnt the stored values.
    assert_holds(at_records(Rasters(tmp_path / "b"), "CHELSA_bio1_1981-2010_V.2.1"), packed)


@pytest.mark.parametrize(
    "future",
    ["bio1_ssp585.tif", "2070/bio1.tif", "CHELSA_bio1_2071-2100_gfdl-esm4_ssp370_V.2.1.tif"],
)
def test_a_future_beside_today_is_never_a_predictor(records, layer, opened, capsys, future):
    layer("now/bio1.tif", WARMTH), layer(f"now/{future}", WARMTH + 3)
    data = opened(records, **SUITABILITY)
    assert data.encoder.variables == ["bio1"] and "Not trained on" in capsys.readouterr().err
    assert_holds(data.table["bio1"][:60], WARMTH)


def test_one_variable_from_two_sources_is_refused_until_one_is_named(records, layer, opened):
    layer("now/bio1_mild.tif", WARMTH), layer("now/bio1_hot.tif", WARMTH + 3)
    with pytest.raises(frame.FrameError, match="bio1_hot and bio1_mild seem to be one variable"):
        opened(records, **SUITABILITY)
    assert_holds(
        opened(records, **SUITABILITY, environment=["bio1_mild"]).table["bio1_mild"][:60], WARMTH
    )


def test_a_tag_is_for_its_own_band_of_a_file(tmp_path, records, layer, opened):
    layer("now/stack.tif", WARMTH * 10, RAIN, descriptions=("bio1", "bio12"))
    table = opened(records, **SUITABILITY, tags={"bio1": {"scale": 0.1}}).table[:60]
    assert_holds(table["bio1"], WARMTH), assert_holds(table["bio12"], RAIN)


@pytest.mark.parametrize("home", [True, False])
def test_a_runs_scale_is_not_applied_to_layers_in_other_units(
    tmp_path, records, layer, opened, reopened, home
):
    layer("now/bio1.tif", (WARMTH * 10).round(), dtype="int16"), layer("later/bio1.tif", WARMTH + 1)
    tenths, later = {"bio1": {"scale": 0.1}}, tmp_path / "later"
    trained = opened(records, **SUITABILITY, tags=tenths, home=home)
    message = r"(?s)bio1 runs from [67]\S* to 1[89].*bio1\.scale=0\.1 applied.*bio1\.scale=1\n"
    with pytest.raises(frame.FrameError, match=message):
        reopened(trained, records, "predict", rasters=later, tags=tenths)
    told = reopened(trained, records, "predict", rasters=later, tags={"bio1": {"scale": 1}})
    assert_holds(told.table["bio1"], WARMTH + 1)
    assert_holds(reopened(trained, records, "predict", tags=tenths).table["bio1"], WARMTH)


def test_a_known_product_is_put_into_the_runs_units_and_kelvin_is_refused(
    tmp_path, records, layer, opened, reopened
):
    layer("now/bio1.tif", WARMTH * 10), layer("now/tmax.tif", WARMTH + 5)
    trained = opened(records, **SUITABILITY, home=True)
    layer("later/CHELSA_bio1_2071-2100_gfdl-esm4_ssp370_V.2.1.tif", WARMTH + 2)
    layer("later/tmax_ssp370.tif", WARMTH + 7)
    table = reopened(trained, records, "predict", rasters=tmp_path / "later").table
    assert_holds(table["bio1"], 10 * (WARMTH + 2)), assert_holds(table["tmax"], WARMTH + 7)
    layer("later/tmax_ssp370.tif", WARMTH + 280)
    with pytest.raises(frame.FrameError, match=r"data\.tags\.tmax\.offset=-273\.15"):
        reopened(trained, records, "predict", rasters=tmp_path / "later")


def write_netcdf(file, variables, days=()):
    """By scipy, with south first and a variable for the bounds of time, as climate models write."""
    with netcdf_file(file, "w") as out:
        axes = {"lat": (46.05 + np.arange(20) / 10, "degrees_north")}
        axes["lon"] = (10.05 + np.arange(20) / 10, "degrees_east")
        axes = ({"time": (days, "days since 2000-01-01")} if len(days) else {}) | axes
        for name, (values, units) in axes.items():
            out.createDimension(name, len(values))
            out.createVariable(name, "d", (name,))[:] = values
            out.variables[name].units = units
        for name, (values, units) in variables.items():
            out.createVariable(name, "f", tuple(axes))[:] = np.asarray(values)[..., ::-1, :]
            out.variables[name].units = units
        if len(days):
            out.createDimension("bnds", 2)
            out.createVariable("time_bnds", "d", ("time", "bnds"))[:] = 0


def test_each_variable_of_a_netcdf_file_is_a_layer(tmp_path):
    write_netcdf(tmp_path / "climate.nc", {"tas": (WARMTH + 273.15, "K"), "pr": (RAIN, "mm")})
    rasters = Rasters(tmp_path)
    assert sorted(rasters.predictors) == ["pr", "tas"] and not rasters.problems
    assert_holds(at_records(rasters, "tas"), WARMTH), assert_holds(at_records(rasters, "pr"), RAIN)


def test_the_times_of_a_netcdf_file_are_months_or_scenarios_or_refused(tmp_path):
    def rasters(*days):
        steps = [WARMTH + number for number in range(len(days))]
        write_netcdf(file := tmp_path / f"{len(days)}.nc", {"tas": (steps, "degC")}, days)
        return Rasters(file)

    assert rasters(*range(15, 365, 30)).predictors == [f"tas_{n}" for n in range(1, 13)]
    periods = rasters(0, 18263, 25568)
    scenarios = periods.scenarios(["tas"])
    assert periods.predictors == ["tas"] and list(scenarios) == ["2050", "2070"]
    assert_holds(at_records(periods, "tas"), WARMTH)
    assert_holds(at_records(scenarios["2070"], "tas"), WARMTH + 2)
    assert "holds 2 times of tas" in rasters(0, 400).problems[0].reason


@pytest.mark.parametrize(
    "content",
    [
        "<CategoryNames><Category>bog</Category><Category>fen</Category></CategoryNames>",
        '<GDALRasterAttributeTable><FieldDefn index="0"><Name>value</Name><Type>0</Type><Usage>0'
        '</Usage></FieldDefn><FieldDefn index="1"><Name>cover</Name><Type>2</Type><Usage>0</Usage>'
        '</FieldDefn><Row index="0"><F>1</F><F>fen</F></Row><Row index="1"><F>0</F><F>bog</F></Row>'
        "</GDALRasterAttributeTable>",
    ],
    ids=["names", "attribute table"],
)
def test_a_raster_that_names_its_classes_is_a_category(
    records, layer, text, opened, capsys, content
):
    layer("now/cover.tif", (ROWS * 20 + COLUMNS) % 14, dtype="uint8")
    band = f'<PAMRasterBand band="1">{content}</PAMRasterBand>'
    text("now/cover.tif.aux.xml", f"<PAMDataset>{band}</PAMDataset>")
    data = opened(records, **SUITABILITY)
    assert "cover (14 categories)" in capsys.readouterr().err and not data.encoder.quantities
    assert data.rasters.class_names("cover") == {0: "bog", 1: "fen"}


def maxent_samples(folder, **columns):
    names = {"longitude": "dd long", "latitude": "dd lat"}
    table = PLACES.assign(species="exempla_prima", **columns).rename(columns=names)
    table[["species", "dd long", "dd lat", *columns]].to_csv(folder / "samples.csv", index=False)


def test_maxents_grids_are_named_until_they_have_a_crs(tmp_path, text, opened):
    maxent_samples(tmp_path)
    header = ["ncols 20", "nrows 20", "xllcorner 10", "yllcorner 46", "cellsize 0.1"]
    text("layers/tmp.asc", *header, *(" ".join(f"{v:.2f}" for v in row) for row in WARMTH))
    with pytest.raises(frame.FrameError, match=r"layers/tmp\.asc.*data\.crs"):
        opened(tmp_path, **SUITABILITY)
    assert_holds(opened(tmp_path, **SUITABILITY, crs="EPSG:4326").table["tmp"][:60], WARMTH)


def test_maxents_samples_with_data_are_set_against_their_background(tmp_path, opened):
    maxent_samples(tmp_path, tmp=WARMTH.ravel()[CELLS])
    points = {
        "x": 10.01 + COLUMNS.ravel() / 10,
        "y": 47.99 - ROWS.ravel() / 10,
        "tmp": WARMTH.ravel(),
    }
    pd.DataFrame({"species": "background", **points}).to_csv(
        tmp_path / "background.csv", index=False
    )
    facts = opened(tmp_path, **SUITABILITY).facts
    assert (facts["presences"], facts["absences"]) == ([60], [400])


def test_biomods_table_is_read_as_r_saves_it(tmp_path, layer, opened):
    layer("bio1.tif", WARMTH)
    table = PLACES.set_axis(["Y_WGS84", "X_WGS84"], axis=1).set_axis(PLACES.index + 1)
    table.assign(ExemplaPrima=CELLS % 2, ExemplaAltera=1 * (CELLS < 100)).to_csv(tmp_path / "s.csv")
    data = opened(tmp_path, **SUITABILITY)
    found = dict(zip(data.facts["labels"], data.facts["presences"], strict=True))
    assert found == {"ExemplaPrima": (CELLS % 2).sum(), "ExemplaAltera": (CELLS < 100).sum()}
    assert data.encoder.variables == ["bio1"]
    table.assign(ForestCover=CELLS % 2).to_csv(tmp_path / "s.csv")
    with pytest.raises(frame.FrameError, match=r"data\.species_columns=\[ForestCover\]"):
        opened(tmp_path, **SUITABILITY)
