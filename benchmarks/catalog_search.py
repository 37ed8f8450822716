"""The time, memory and bytes of a catalogue: catalog_search.py PHOTOS [SIZE ...]

PHOTOS/metadata.csv has `path`, `identity` and `split`. Its first training photos are enrolled. The
catalogue then grows to each size, 1,000 and 10,000 unless given, by warped repeats of them under
new names. Each search is the first at its size, of photos that the catalogue has not seen. All
times are of whole commands, with their start.
"""

import os
import subprocess
import sys
import time
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

ENROLLED, ASKED = 100, 30


def grow(file: Path, size: int) -> None:
    import cv2
    import numpy as np
    from PIL import Image

    from frame_wildlife.catalog import search
    from frame_wildlife.photos.sightings import Sighting
    from frame_wildlife.catalog.store import open_store
    from frame_wildlife.search.marks import VERSION, Marks
    from frame_wildlife.search.threads import on_every_core

    with open_store(file) as store:
        named = store.sightings()
        real = [each for each in named if not each.photo.startswith("repeat")]
        jpegs = [store.picture(each.photo) for each in real]
        masks = [store.mask(each.photo) for each in real]
        pixels = [np.asarray(store.image(each.photo)) for each in real]
        vectors = store.embeddings([each.photo for each in real])

        def repeat(number: int) -> bytes:
            source, rng = pixels[number % len(real)], np.random.default_rng(number)
            warp = np.eye(2, 3) + rng.normal(0, [0.12, 0.12, 5], (2, 3))
            photo = cv2.warpAffine(source, warp, source.shape[1::-1])
            mask = Image.open(BytesIO(masks[number % len(real)])).resize(source.shape[1::-1])
            mask = cv2.warpAffine(np.asarray(mask, np.uint8), warp, source.shape[1::-1]) > 0
            return Marks.of_photo(Image.fromarray(photo), mask).as_bytes()

        numbers, stamp, names = range(len(named), size), store.model(), {}
        with store.transaction():
            for number, marks in zip(numbers, on_every_core(repeat, numbers), strict=True):
                (turn, at), key = divmod(number, len(real)), f"repeat-{number}"
                sighting = Sighting(key, f"{key}.jpg", None, {})
                store.add(stamp, [(sighting, jpegs[at], vectors[at])])
                store.keep_mask(key, masks[at])
                store.keep_features(VERSION, key, marks)
                names[key] = f"{real[at].identity} repeat {turn}"
            store.name(names, "enroll")
            store.reindex()
        search.prepare(store)  # As `enroll` ends.


def timed(title: str, photos: pd.DataFrame, command: str, file: Path, *options: str) -> None:
    photos.to_csv(listed := file.with_name("photos.csv"), index=False)
    started = time.monotonic()
    arguments = [sys.executable, "-m", "frame", command, file, listed, *options]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"frame {command} failed")
    peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    each = (time.monotonic() - started) / len(photos)
    print(f"{title}: {each:.2f} s a photo, {peak:.2f} GB at the peak", flush=True)


if __name__ == "__main__":
    data, *sizes = sys.argv[1:] or sys.exit(__doc__)
    table = pd.read_csv(Path(data, "metadata.csv"), dtype=str).query("split == 'train'")
    table["path"] = [Path(data, path).resolve() for path in table["path"]]
    with TemporaryDirectory() as folder:
        file = Path(folder, "catalog.db")
        timed(f"Enrolling {ENROLLED} photos", table[:ENROLLED], "enroll", file)
        small = file.stat().st_size  # With the model.
        for turn, size in enumerate(map(int, sizes or [1000, 10_000])):
            # In a process of its own: a child's peak starts from its parent's.
            grower = get_context("spawn").Process(target=grow, args=(file, size))
            grower.start()
            grower.join()
            if grower.exitcode:
                sys.exit("the catalogue could not be grown")
            asked = table[["path"]][ENROLLED + turn * ASKED :][:ASKED]
            out = f"--out={folder}/{size}"
            timed(f"Identifying {ASKED} among {size:,}", asked, "identify", file, out)
        print(f"{(file.stat().st_size - small) / (size - ENROLLED) / 1e3:.0f} kB a photo")
