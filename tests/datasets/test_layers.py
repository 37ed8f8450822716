"""Reading the layer, band and value that the user means."""

import socket

import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.shutil
from rasterio import Affine, warp

import frame
from frame_wildlife.rasters.layers import Rasters

pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")

RAMP = np.arange(1200).reshape(1, 30, 40) % 97
SCENE = np.random.default_rng(0).integers(1, 256, (12, 30, 40), dtype=np.uint8)


@pytest.fixture
def at(degrees):
    """A variable's values at these pixels."""

    def read(path, name, *pixels, **options):
        latitude, longitude = np.array([degrees(*pixel) for pixel in pixels]).T
        return Rasters(path, **options).environment(latitude, longitude, [name])[name].tolist()

    return read


@pytest.fixture
def patch(tmp_path, degrees):
    """All bands of the imagery, in rows and columns 6 to 13."""

    def read():
        imagery = Rasters(tmp_path).imagery
        spot = imagery.locate(*np.array([degrees(10, 10)]).T)[0]
        return np.concatenate(list(imagery.sample(spot, 8, 8).values()))

    return read


def test_two_unnamed_scenarios_are_refused_until_one_is_chosen(tmp_path, geotiff, points, opened):
    for folder, level in (("mild", 10), ("hot", 15)):
        geotiff(f"{folder}/bio1.tif", np.full((1, 4, 4), level, np.float32))
    file = points((0, 0), (1, 1))
    with pytest.raises(frame.FrameError, match=r"data\.rasters=\S*hot or data\.rasters=\S*mild"):
        opened(file)
    assert opened(file, rasters=tmp_path / "mild").table["bio1"].tolist() == [10, 10]


def test_two_years_of_imagery_are_refused_and_tiles_of_one_name_are_not(tmp_path, geotiff, at):
    for folder, column in (("west", 0), ("east", 40)):
        geotiff(f"{folder}/rgb.tif", SCENE[:3], (0, column))
        geotiff(f"{folder}/bio1.tif", RAMP.astype(np.float32) + column, (0, column))
    assert Rasters(tmp_path).imagery and at(tmp_path, "bio1", (0, 1), (0, 41)) == [1, 41]
    geotiff("2019/rgb.tif", SCENE[3:6])
    with pytest.raises(frame.FrameError, match="the imagery for the same ground"):
        Rasters(tmp_path).imagery  # noqa: B018


def test_named_rasters_come_before_a_tables_columns(
    tmp_path, geotiff, points, opened, reopened, capsys
):
    file = points((0, 0), (1, 1))
    pd.read_csv(file).assign(bio1=[10, 11], rain=[5, 6]).to_csv(file, index=False)
    trained = opened(file)
    geotiff("2070/BIO_1.tif", np.full((1, 4, 4), 15, np.float32))
    future = reopened(trained, file, "predict", rasters=tmp_path / "2070")
    assert future.table[["bio1", "rain"]].to_numpy().tolist() == [[15, 5], [15, 6]]
    assert "no raster of rain" in capsys.readouterr().err
    assert reopened(trained, file, "predict").table["bio1"].tolist() == [10, 11]
    assert "not from the rasters of the same names" in capsys.readouterr().err
    other = geotiff("other/heat.tif", np.ones((1, 4, 4), np.float32))
    with pytest.raises(frame.FrameError, match="none of the run's variables"):
        reopened(trained, file, "predict", rasters=other.parent)


@pytest.mark.parametrize(
    ("suffix", "driver"),
    [("asc", "AAIGrid"), ("grd", "RRASTER"), ("bil", "EHdr"), ("img", "HFA"), ("sdat", "SAGA")],
)
def test_other_grid_formats_are_read(tmp_path, geotiff, at, suffix, driver):
    source = geotiff("source/a.tif", RAMP.astype(np.float32), nodata=5)
    (tmp_path / "data").mkdir()
    rasterio.shutil.copy(source, tmp_path / f"data/height.{suffix}", driver=driver)
    np.testing.assert_equal(at(tmp_path / "data", "height", (1, 2), (0, 5)), [42, np.nan])


def test_a_grid_with_no_crs_takes_that_of_the_data(tmp_path, text, at):
    header = ["ncols 2", "nrows 1", "xllcorner 360000", "yllcorner 3765999", "cellsize 1"]
    text("height.asc", *header, "7 8")
    assert "data.crs" in Rasters(tmp_path).problems[0].reason
    assert at(tmp_path, "height", (0, 1), crs="EPSG:32611") == [8]


def test_a_format_that_is_not_read_is_named_until_it_is_converted(tmp_path, text, geotiff):
    text("climate.grib", "")
    assert 'gdal_translate "climate.grib" "climate.tif"' in Rasters(tmp_path).problems[0].reason
    geotiff("climate.tif", RAMP.astype(np.float32))
    assert not Rasters(tmp_path).problems


def test_no_reference_in_or_beside_a_raster_is_followed(tmp_path, text, geotiff, degrees):
    with socket.create_server(("127.0.0.1", 0)) as server, rasterio.Env(GDAL_HTTP_TIMEOUT=1):
        address = f"/vsicurl/http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        source = f"<SimpleSource><SourceFilename>{address}</SourceFilename></SimpleSource>"
        band = f'<VRTRasterBand dataType="Byte" band="1">{source}</VRTRasterBand>'
        flags = '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>'
        vrt = f'<VRTDataset rasterXSize="40" rasterYSize="30">{flags}{band}</VRTDataset>'
        overview = (
            f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{address}</MDI></Metadata>'
        )
        for name in "abcd":
            geotiff(f"{name}.tif", SCENE[:1])
        with rasterio.open(tmp_path / "d.tif", "r+") as raster:
            raster.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=address)
        text("c.tif.aux.xml", f"<PAMDataset>{overview}</PAMDataset>")
        for name in ("a.tif.msk", "b.tif.ovr", "e.vrt", "f.tif", "g.asc", "h.img", "i.grd"):
            text(name, vrt)
        rasters = Rasters(tmp_path)
        found = rasters.environment(*np.array([degrees(0, 0)]).T, rasters.predictors)
        assert found.iloc[0].to_dict() == dict.fromkeys("bcd", SCENE[0, 0, 0])
        assert len(rasters.problems) == 6
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("internal", [True, False])
def test_a_mask_band_marks_gaps(tmp_path, geotiff, at, internal):
    file = geotiff("height.tif", RAMP.astype(np.uint8))
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal), rasterio.open(file, "r+") as raster:
        raster.write_mask(RAMP[0] != 5)
    np.testing.assert_equal(at(tmp_path, "height", (1, 2), (0, 5)), [42, np.nan])


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        *[("uint16", 65535), ("uint8", 255), ("int16", 32767), ("int16", -999)],
        *[("uint32", 2**32 - 1), ("float32", 65535), ("float32", 9.96921e36), ("float32", -999.9)],
    ],
)
def test_an_undeclared_fill_is_missing(tmp_path, geotiff, at, dtype, fill):
    geotiff("height.tif", np.where(np.arange(40) < 2, fill, 100 + RAMP).astype(dtype))
    np.testing.assert_equal(at(tmp_path, "height", (1, 2), (1, 1)), [142, np.nan])


def test_a_value_that_could_be_a_fill_is_kept_where_it_is_measured(tmp_path, geotiff, at):
    geotiff("shade.tif", (255 - RAMP).astype(np.uint8))
    geotiff("water.tif", (255 * (RAMP < 9)).astype(np.uint8))
    geotiff("height.tif", (999 + 10 * RAMP - 400 * (RAMP > 50)).astype(np.int16))
    assert [at(tmp_path, name, (0, 0))[0] for name in ("shade", "water", "height")] == [
        255,
        255,
        999,
    ]


@pytest.mark.parametrize(
    ("name", "bands", "order"),
    [
        ("scene", "B2 B3 B4 B8", [2, 1, 0, 3]),
        ("scene", "B01 B02 B03 B04 B05 B06 B07 B08 B8A B09 B11 B12", [3, 2, 1, 7]),
        ("scene", "B4 B3 B2 B11", [0, 1, 2]),
        ("scene", "SR_B1 SR_B2 SR_B3 SR_B4 SR_B5 SR_B6 SR_B7", [3, 2, 1, 4]),
        ("LE07_scene", "B1 B2 B3 B4", [2, 1, 0, 3]),
        ("scene", "Blue_490 Green_560 Red_edge Red_665 NIR_842", [3, 1, 0, 4]),
        ("scene", "Band_1 Band_2 Band_3 Band_4", [0, 1, 2, 3]),
        ("scene", "ortho_1 ortho_2 ortho_3", [0, 1, 2]),
    ],
)
def test_bands_are_found_by_their_descriptions(geotiff, patch, name, bands, order):
    geotiff(f"{name}.tif", SCENE[: len(bands.split())], attributes={"descriptions": bands.split()})
    np.testing.assert_array_equal(patch(), SCENE[order, 6:14, 6:14])


@pytest.mark.parametrize(
    "names",
    [
        [f"T55_{band}_10m" for band in ("B04", "B03", "B02", "B08")],
        [f"LC08_L2SP_SR_B{band}" for band in (4, 3, 2, 5)],
        ["red", "green", "blue", "nir"],
    ],
)
def test_bands_may_each_have_a_file(tmp_path, geotiff, patch, names):
    for band, name in enumerate(names):
        geotiff(f"{name}.tif", SCENE[band : band + 1])
    np.testing.assert_array_equal(patch(), SCENE[:4, 6:14, 6:14])
    assert Rasters(tmp_path).predictors == []


@pytest.mark.parametrize(
    ("dtype", "bands"), [("uint16", "bio1 bio2 bio3 bio4"), ("uint8", "clay sand silt")]
)
def test_bands_that_name_variables_are_no_imagery(tmp_path, geotiff, at, dtype, bands):
    names = bands.split()
    pixels = SCENE[: len(names)].astype(dtype)
    geotiff("stack.tif", pixels, attributes={"descriptions": names}, photometric="rgb")
    assert Rasters(tmp_path).imagery is None
    assert [at(tmp_path, name, (3, 4))[0] for name in names] == pixels[:, 3, 4].tolist()


@pytest.mark.parametrize(("across", "down"), [(1, -1), (-1, 1), (-1, -1)])
def test_a_grid_stored_from_another_corner_is_seen_with_north_up(geotiff, patch, across, down):
    corner = (360000 + 40 * (across < 0), 3766000 - 30 * (down < 0))
    transform = Affine(across, 0, corner[0], 0, -down, corner[1])
    geotiff("a.tif", SCENE[:3, ::down, ::across].copy(), transform=transform)
    np.testing.assert_array_equal(patch(), SCENE[:3, 6:14, 6:14])


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32611", Affine(1, 0, 359995, 0, -1, 3766003)),
        ("EPSG:32611", Affine(2.3, 0, 359995, 0, -2.3, 3766003)),
        ("EPSG:4326", Affine(1.1e-5, 0, -118.51645, 0, -1.1e-5, 34.02545)),
    ],
)
def test_a_window_has_the_pixel_under_each_cell(tmp_path, geotiff, crs, transform):
    geotiff("height/west.tif", RAMP.astype(np.int16), nodata=5)
    geotiff("height/east.tif", RAMP.astype(np.int16) + 100, (0, 40))
    rasters = Rasters(tmp_path)
    found = rasters.on_grid(rasterio.CRS.from_string(crs), transform, (25, 70), ["height"])
    rows, columns = np.indices((25, 70)).reshape(2, -1)
    x, y = np.array(warp.transform(crs, "EPSG:32611", *(transform * (columns + 0.5, rows + 0.5))))
    whole = np.hstack([np.where(RAMP[0] == 5, np.nan, RAMP[0]), RAMP[0] + 100])
    whole = np.pad(whole, 200, constant_values=np.nan)
    expected = whole[(3766200 - y).astype(int), (x - 359800).astype(int)]
    assert 300 < np.isfinite(expected).sum() < len(expected)
    np.testing.assert_array_equal(found["height"], expected)
