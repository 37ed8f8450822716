"""The simulated species with a niche, in files that are shaped as GBIF's and WorldClim's are."""

from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import pandas as pd
import rasterio

from frame_plugins.datasets.simulated.niche import write_niche

VARIABLES = {1: "temperature", 4: "remoteness", 12: "rainfall", 15: "soil_ph"}
SCENARIOS = {"ssp245": (2, 0.97), "ssp585": (4, 0.9)}
"""The degrees that each adds, and the share of the rain that it leaves."""


def write_downloads(folder: Path) -> None:
    """Write `survey/`, `future/` and `independent-survey.csv`, to practise on."""
    today, future = folder / "survey", folder / "future"
    for each in (today, future):
        each.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        write_niche(plain := Path(scratch))
        records = pd.read_csv(plain / "records.csv")
        pd.read_csv(plain / "survey.csv").to_csv(folder / "independent-survey.csv", index=False)
        layers = {}
        for number, name in VARIABLES.items():
            with rasterio.open(plain / f"{name}.tif") as source:
                layers[number], profile = source.read(1), source.profile
            with rasterio.open(today / f"wc2.1_30s_bio_{number}.tif", "w", **profile) as file:
                file.write(layers[number], 1)

    for pathway, (warming, rain) in SCENARIOS.items():
        bands = layers | {1: layers[1] + warming, 12: layers[12] * rain}
        path = future / f"wc2.1_30s_bioc_Simulated_{pathway}_2061-2080.tif"
        with rasterio.open(path, "w", **profile | {"count": len(bands)}) as file:
            file.write(np.stack(list(bands.values())))
            file.descriptions = [f"bio{number:02}" for number in bands]

    download = records.rename(columns={n: f"decimal{n.title()}" for n in ("latitude", "longitude")})
    download = download.assign(
        gbifID=records.index + 1,
        speciesKey=pd.factorize(records["species"])[0] + 1,
        issue=np.where(records.index % 150, "", "COUNTRY_COORDINATE_MISMATCH"),
    )
    with ZipFile(today / "0000000-000000000000000.zip", "w") as archive:
        archive.writestr("0000000-000000000000000.csv", download.to_csv(sep="\t", index=False))
