"""How long each page of `frame review` takes to open in Chromium, with every picture in view.

python benchmarks/review_app.py [PHOTOS]    # 10,000 unless given

The catalogue is simulated: 60 pictures of 768 px are repeated, half of the photos have names, and
the rest wait in groups with planted candidates. The browser's cache is off.
"""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from frame_plugins.datasets.simulated.animals import write_animals
from frame_wildlife.catalog.store import ModelStamp, open_store
from frame_wildlife.photos.sightings import Sighting

BROWSER = shutil.which("chromium-headless-shell") or shutil.which("chromium")
ROUNDS = 7
PHOTOS_EACH = 10
# Each page, and what is drawn last on it.
PAGES = {
    "The queue": ("#photo", "#photos img"),
    "The groups": ("#groups", "article img"),
    "The individuals": ("#individuals", "#individual-list img"),
    "An individual": ("#individual=animal-7", "#individual-photos img"),
}
SHOWN = """async (selector) => {
  const inView = (each) => each.offsetParent && each.getBoundingClientRect().top < innerHeight;
  const loading = () => [...document.images].some((each) => inView(each) && !each.naturalWidth);
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(selector) || loading());
}"""


def encoded(picture: Image.Image, kind: str) -> bytes:
    picture.save(stream := BytesIO(), kind, quality=90)
    return stream.getvalue()


def write_catalog(folder: Path, count: int) -> Path:
    write_animals(folder / "animals", individuals=10, photos=6)
    files = sorted((folder / "animals").rglob("*.jpg"))
    jpegs = [encoded(Image.open(file).resize((768, 512)), "JPEG") for file in files]
    mask = encoded(Image.radial_gradient("L").point(lambda value: 255 * (value < 128)), "PNG")
    points = json.dumps(np.random.default_rng(0).random((60, 4)).round(3).tolist())
    keys, named = [f"photo-{number:020x}" for number in range(count)], count // 2
    stamp = ModelStamp("planted", "no model")
    with open_store(file := folder / "animals.db", create=True) as store, store.transaction():
        store.set_model(stamp, {}, {})
        for number, key in enumerate(keys):
            path = f"2024 survey/camera_{number % 40:02}/DCIM/100CANON/IMG_{number:05}.JPG"
            details = {"date": f"2024-{number % 12 + 1:02}-{number % 28 + 1:02}", "side": "left"}
            sighting = Sighting(key, path, None, details)
            store.add(stamp, [(sighting, jpegs[number % len(jpegs)], np.ones(384))])
            store.keep_mask(key, mask)
        store.name({key: f"animal-{n // PHOTOS_EACH}" for n, key in enumerate(keys[:named])}, "")
        store.reindex()
        for number, key in enumerate(keys[named:]):
            group = f"new-{number // PHOTOS_EACH}"
            store.write("INSERT INTO proposals VALUES (?, 'review', ?, 9)", [(key, group)])
            others = [keys[(number + PHOTOS_EACH * rank) % named] for rank in range(5)]
            rows = [(key, rank, other, points) for rank, other in enumerate(others)]
            store.write("INSERT INTO candidates VALUES (?, ?, ?, 9, 60, ?)", rows)
    return file


def opening(page: Page, address: str, selector: str) -> float:
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(address, wait_until="domcontentloaded")
    page.evaluate(SHOWN, selector)
    return time.perf_counter() - started


def deciding(page: Page) -> float:
    page.wait_for_selector("#aside[aria-disabled=false]")
    shown = page.get_attribute("#left img", "alt")
    started = time.perf_counter()
    page.keyboard.press("Delete")
    page.evaluate(SHOWN, f'#left img:not([alt="{shown}"])')
    return time.perf_counter() - started


def report(title: str, times: list[float]) -> None:
    print(f"{title}: {statistics.median(times):.2f} s, at worst {max(times):.2f} s", flush=True)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        catalog = write_catalog(Path(folder), count)
        print(f"{count:,} photos, {catalog.stat().st_size / 1e6:,.0f} MB; medians of {ROUNDS}")
        command = [sys.executable, "-m", "frame", "review", catalog, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
            try:
                address = re.search(r"http://\S+", app.stdout.readline())[0]
                browser = driver.chromium.launch(executable_path=BROWSER)
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                session = page.context.new_cdp_session(page)
                session.send("Network.enable")
                session.send("Network.setCacheDisabled", {"cacheDisabled": True})
                for title, (place, last) in PAGES.items():
                    report(title, [opening(page, address + place, last) for _ in range(ROUNDS)])
                opening(page, address, "#left img")
                report("A decision, to the next photo", [deciding(page) for _ in range(ROUNDS)])
            finally:
                app.terminate()
