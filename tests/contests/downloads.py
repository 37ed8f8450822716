"""Simulated downloads of GeoLifeCLEF, laid out as the organisers describe theirs.

Each site has species 7. It has 10 and 11 if its patch is green, and else 20. It has 300 and 301 if
its summers are bright in the near infrared. So only image and series together tell the whole set.
"""

import numpy as np
import pandas as pd
import rasterio
from PIL import Image

QUARTERS = [f"{year}_{quarter}" for year in range(2015, 2021) for quarter in (1, 2, 3, 4)]


def sites(count, first):
    rng = np.random.default_rng(first)
    table = pd.DataFrame({"id": first + 37 * np.arange(count)})
    table["lon"], table["lat"] = rng.uniform([0, 43], [6, 49], (count, 2)).T
    table["green"], table["summery"] = (rng.random((count, 2)) < 0.5).T
    table["species"] = [
        [7, *([10, 11] if green else [20]), *([300, 301] if summery else [])]
        for green, summery in zip(table["green"], table["summery"], strict=True)
    ]
    return table


def saved(table, file, separator=","):
    file.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(file, sep=separator, index=False)


def series(table, ids, name, end="eos"):
    values = 40 + np.outer(table["summery"], [30 * q.endswith("3") for q in QUARTERS])
    values = pd.DataFrame(values, table.index, QUARTERS).astype(object)
    values.iloc[::2, -3:] = end
    return pd.concat([ids.rename(name), values], axis=1)


def patch(folder, number, green, kind):
    text = str(number)
    file = folder / text[-2:] / text[-4:-2] / f"{text}.{'tiff' if kind == 'bands' else 'jpeg'}"
    file.parent.mkdir(parents=True, exist_ok=True)
    colour = (40, 160, 40) if green else (150, 110, 90)
    if kind == "bands":
        bands = np.tile(np.array([*colour, 250], np.uint16)[:, None, None] * 40, (1, 64, 64))
        place = {"transform": rasterio.Affine.scale(10, -10), "dtype": "uint16"}
        with rasterio.open(file, "w", width=64, height=64, count=4, **place) as raster:
            raster.write(bands)
    else:
        Image.new("RGB", (128, 128), colour).convert("RGB" if kind == "rgb" else "L").save(file)


def of_2023(root, train, test):
    both = pd.concat([train, test], ignore_index=True)
    both = both.assign(patchID=both["id"], timeSerieID=both["id"] + 5, dayOfYear=120, glcID=1)
    known = ["dayOfYear", "lon", "lat", "patchID", "timeSerieID"]
    records = both[: len(train)].explode("species").rename(columns={"species": "speciesId"})
    surveys = root / "Presence_Absence_surveys/Presences_Absences_train.csv"
    saved(records[["glcID", *known, "speciesId"]], surveys, ";")
    blind = both[len(train) :][known].assign(Id=range(1, len(test) + 1))
    saved(blind, root / "For_submission/test_blind.csv", ";")
    nir = series(both, both["timeSerieID"], "timeSerieID")
    saved(nir, root / "SatelliteTimeSeries/time_series_nir.csv", ";")
    for site in both.itertuples():
        for key in ("rgb", "nir"):
            patch(root / "SatelliteImages" / key, site.id, site.green, key)
    return root


def of_later(root, year, train, test):
    for part, table in (("train", train), ("test", test)):
        rows = table.rename(columns={"id": "surveyId"})
        if part == "train":
            rows = rows.explode("species").assign(speciesId=lambda t: t["species"].astype(float))
        listed = rows.filter(["lon", "lat", "speciesId", "surveyId"])
        saved(listed, root / f"GLC{year}_PA_metadata_{part}.csv")
        name = f"GLC{year}-PA-{part}"
        heights = pd.DataFrame({"surveyId": table["id"], "Elevation": 100 * table["lat"]})
        saved(heights, root / f"EnvironmentalValues/Elevation/{name}-elevation.csv")
        nir = root / f"PA-{part}-landsat_time_series/{name}-landsat_time_series-nir.csv"
        saved(series(table, table["id"], "surveyId", end=""), nir)
        for site in table.itertuples():
            for key in ("rgb", "nir") if year == 24 else ("bands",):
                jpegs = f"PA_{part.title()}_SatellitePatches_{key.upper()}/pa_{part}_patches_{key}"
                folder = jpegs if year == 24 else f"SatelitePatches/PA-{part}"
                patch(root / folder, site.id, site.green, key)
    return root
