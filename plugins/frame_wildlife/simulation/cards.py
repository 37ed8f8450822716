"""A simulated survey with camera traps, as its cards come back, with the faults of a real one."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from PIL.ExifTags import IFD, Base

from frame_wildlife.simulation.coats import SIDE, draw_coat, smooth_noise

STATIONS = ("Alder", "Brook", "Crag", "Dell", "Ford", "Glen", "Heath", "Knoll", "Ledge")
SPACING_METRES = 1000
FACTORY_TIME = datetime(2017, 1, 1)
HOUR = timedelta(hours=1)
WIDTH, HEIGHT = 480, 360


class Event(NamedTuple):
    time: datetime
    animal: int | None


def write_cards(
    folder: Path,
    population: int = 14,
    stations: int = 4,
    days: int = 12,
    rate: float = 0.25,
    empty: int = 12,
    burst: int = 1,
    first_day: str = "2024-03-01",
    size: tuple[int, int] = (WIDTH, HEIGHT),
    seed: int = 0,
) -> pd.DataFrame:
    """Write `cards/` and camtrapR's `stations.csv`, and return the truth of each frame.

    An animal passes a station at the centre of its range `rate` times a day, and others less often.
    Wind sets each camera off `empty` times, as does whoever sets and fetches it, at noon. The
    second station's clock falls back to 2017 midway, and the third is broken for a third of the
    days. All cameras are of one make, and write no serial number.
    """
    rng, start = np.random.default_rng(seed), datetime.fromisoformat(first_day) + 12 * HOUR
    end, across = start + timedelta(days - 1), int(np.ceil(np.sqrt(stations)))
    places = np.array([divmod(number, across)[::-1] for number in range(stations)], float)
    centres = rng.uniform(0, places.max(axis=0), (population, 2))
    coats = [draw_coat(np.random.default_rng([seed, number])) for number in range(population)]
    broken = [(start + timedelta(days // 3 + more)).date() for more in (0, days // 3 - 1)]
    rng = np.random.default_rng([seed, start.toordinal()])

    rows, listed = [], []
    for number, (name, place) in enumerate(zip(STATIONS, places, strict=False)):
        chances = rate * np.exp(-2 * ((centres - place) ** 2).sum(axis=1))
        passing = np.repeat(np.arange(population), rng.poisson(chances * (days - 1))).tolist()
        events = [
            Event(start + timedelta(seconds=int(rng.uniform(0.01, 0.99) * (days - 1) * 86400)), who)
            for who in [*passing, *[None] * empty]
        ]
        if number == 2:
            events = [each for each in events if not broken[0] <= each.time.date() <= broken[1]]
        events = sorted([Event(start, None), *events, Event(end, None)], key=lambda each: each.time)

        scene, reset = _scene(np.random.default_rng([seed, 1000 + number])), len(events) // 2
        slow = events[reset].time - FACTORY_TIME - HOUR / 6 if number == 1 else timedelta(0)
        shots = [(at, shot) for at in range(len(events)) for shot in range(burst)]
        for count, (at, shot) in enumerate(shots):
            time, animal = events[at].time + timedelta(seconds=shot), events[at].animal
            shown = time - slow * (at >= reset)
            path = f"{name}/DCIM/{100 + count // 1000}TRAIL/IMG_{count + 1:04}.JPG"
            pixels = _frame(scene, None if animal is None else coats[animal], time.hour, rng)
            _save(folder / "cards" / path, pixels, size, shown)
            rows.append((path, name, time, "" if animal is None else f"simulated-{animal:03}"))
        x, y = np.add(place * SPACING_METRES, (500_000, 9_860_000))
        listed.append((name, x, y, start.date(), end.date(), *(broken if number == 2 else "  ")))

    dates = ["Setup_date", "Retrieval_date", "Problem1_from", "Problem1_to"]
    table = pd.DataFrame(listed, columns=["Station", "utm_x", "utm_y", *dates]).replace(" ", "")
    table.to_csv(folder / "stations.csv", index=False)
    return pd.DataFrame(rows, columns=["path", "station", "time", "identity"])


def _noise(rng: np.random.Generator, across: int, down: int) -> np.ndarray:
    return smooth_noise(rng, (across, down), WIDTH)[:HEIGHT, :, None]


def _scene(rng: np.random.Generator) -> np.ndarray:
    """Grass, with boulders whose lichen is as bold as a coat."""
    grass = rng.uniform([0.3, 0.38, 0.2], [0.45, 0.5, 0.3]) * (1 + 0.12 * _noise(rng, 150, 50))
    scene = grass * (1 + 0.12 * _noise(rng, 9, 14))
    stone = np.array([0.55, 0.53, 0.5]) * (1 + 0.3 * np.tanh(2 * _noise(rng, 60, 60)))
    boulders = np.zeros((HEIGHT, WIDTH, 1), np.uint8)
    for x, y, wide, high in rng.integers([0, 40, 30, 20], [WIDTH, HEIGHT, 70, 40], (4, 4)).tolist():
        cv2.ellipse(boulders, (x, y), (wide, high), x % 30 - 15, 0, 360, 1, -1)
    return np.where(boulders, stone, scene).astype(np.float32)


def _frame(
    scene: np.ndarray, coat: np.ndarray | None, hour: int, rng: np.random.Generator
) -> np.ndarray:
    """By night it is grey, and lit from the camera."""
    image = scene
    if coat is not None:
        pose = cv2.getRotationMatrix2D((SIDE / 2,) * 2, rng.uniform(-8, 8), rng.uniform(1.1, 1.3))
        place = rng.uniform([40, 50], [WIDTH - SIDE - 40, HEIGHT - SIDE - 40])
        pose = pose + np.column_stack([rng.normal(0, 0.02, (2, 2)), place])
        posed = cv2.warpAffine(_bent(coat, rng.spawn(1)[0]), pose, (WIDTH, HEIGHT))
        marks, body = posed.transpose(2, 0, 1)[..., None]
        image = body * (0.15 * marks + (1 - marks) * np.array([0.85, 0.75, 0.55], np.float32))
        image = image + (1 - body) * scene
    image = image * (rng.uniform(0.85, 1.1) + 0.06 * _noise(rng, 3, 3))
    if not 6 <= hour < 19:
        lamp = np.linspace(0.55, 1.1, HEIGHT, dtype=np.float32)[:, None, None]
        image = (image.mean(axis=2, keepdims=True) * lamp).repeat(3, axis=2)
    image = image + 0.01 * rng.standard_normal((HEIGHT, WIDTH, 1), np.float32)
    return (image.clip(0, 1) * 255).astype(np.uint8)


def _bent(coat: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """No animal holds itself twice alike. If it did, its visits would count as one burst."""
    down, across = np.mgrid[:SIDE, :SIDE].astype(np.float32)
    x, y = (each + 5 * smooth_noise(rng, (4, 4), SIDE) for each in (across, down))
    return cv2.remap(coat, x, y, cv2.INTER_LINEAR)


def _save(file: Path, pixels: np.ndarray, size: tuple[int, int], shown: datetime) -> None:
    pixels[-20:] = 0
    words = f"{shown:%Y-%m-%d %H:%M:%S}   SIMULATED"
    cv2.putText(pixels, words, (6, HEIGHT - 6), cv2.FONT_HERSHEY_PLAIN, 0.9, (255, 255, 255))
    exif = Image.Exif()
    exif[Base.Make] = "Simulated"
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{shown:%Y:%m:%d %H:%M:%S}"
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(cv2.resize(pixels, size)).save(file, quality=90, exif=exif)
