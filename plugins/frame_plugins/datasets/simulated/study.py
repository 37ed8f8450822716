"""A simulated camera study of a closed population, as the cards come back: no photo has a name."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from frame_plugins.datasets.simulated.animals import _photograph
from frame_wildlife.simulation import draw_coat

FIRST_SURVEY = datetime(2024, 3, 4, 6)
CORNER = (-1.25, 36.75)
SPACING_DEGREES = 0.01


def write_study(
    folder: Path,
    population: int = 20,
    surveys: int = 6,
    empty: int = 3,
    detection: float = 0.4,
    burst: int = 2,
    cameras: int = 4,
    seed: int = 0,
) -> pd.DataFrame:
    """Write `cards/`, `surveys.csv` and `traps.csv`, and return the truth of each photo.

    Surveys are a week apart. Each sees every animal with the chance `detection`, but for number
    `empty`, which sees none. One camera more than `cameras` never sees anything.
    """
    rng = np.random.default_rng(seed)
    coats = [draw_coat(np.random.default_rng([seed, number])) for number in range(population)]
    days = [FIRST_SURVEY + timedelta(weeks=week) for week in range(surveys)]
    traps = pd.DataFrame(
        (f"Simulated T1 {n:04}", *np.add(CORNER, SPACING_DEGREES * np.array(divmod(n, 3))))
        for n in range(cameras + 1)
    ).set_axis(["camera", "latitude", "longitude"], axis=1)

    rows: list[dict[str, object]] = []
    for survey, day in enumerate(days, start=1):
        seen = np.flatnonzero(rng.random(population) < detection * (survey != empty))
        for turn, animal in enumerate(rng.permutation(seen)):
            camera = int(animal + rng.integers(2)) % cameras
            for shot in range(burst):
                time = day + timedelta(minutes=20 * turn, seconds=2 * shot)
                path = f"camera_{camera:02}/DCIM/100TRAIL/IMG_{len(rows) + 1:04}.JPG"
                (file := folder / "cards" / path).parent.mkdir(parents=True, exist_ok=True)
                exif = camera_exif(time, tuple(traps.iloc[camera, 1:]), f"{camera:04}")
                Image.fromarray(_photograph(coats[animal], rng)).save(file, quality=90, exif=exif)
                rows.append({"path": path, "identity": f"simulated-{animal:03}", "survey": survey})

    dates = {
        "start": [f"{day:%Y-%m-%d}" for day in days],
        "end": [f"{day + timedelta(2):%Y-%m-%d}" for day in days],
    }
    pd.DataFrame({"survey": range(1, surveys + 1), **dates}).to_csv(
        folder / "surveys.csv", index=False
    )
    traps.to_csv(folder / "traps.csv", index=False)
    return pd.DataFrame(rows)


def camera_exif(time: datetime, position: tuple[float, ...] | None, serial: str) -> Image.Exif:
    exif = Image.Exif()
    exif.update({Base.Make: "Simulated", Base.Model: "T1"})
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: f"{time:%Y:%m:%d %H:%M:%S}",
        Base.BodySerialNumber: serial,
    }
    if position:
        north, east = position
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "N" if north >= 0 else "S",
            GPS.GPSLatitude: _sexagesimal(north),
            GPS.GPSLongitudeRef: "E" if east >= 0 else "W",
            GPS.GPSLongitude: _sexagesimal(east),
        }
    return exif


def _sexagesimal(angle: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(round(abs(float(angle)) * 3600, 2), 60)
    return (*divmod(minutes, 60), seconds)
