"""How a catalogue's time and memory grow, on simulated animals.

python benchmarks/catalog_search.py times [SIZE ...] [--recipe R]    1,000 and 10,000 photos
python benchmarks/catalog_search.py memory [SIZE]                    100,000, as repeats of 200

Times are CPU seconds of whole commands, with their start. The model is tiny and untrained, and the
photos are taken whole, since those two cost the same for every photo.
"""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
import typer

PHOTOS_EACH, REPEATED, ASKED = 4, 200, 20
app = typer.Typer()


def measured(*arguments: object) -> tuple[float, float]:
    """CPU seconds, and gigabytes at the peak. Each is a new process, whose peak is its own."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return sum(usage[:2]), usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def command(*arguments: object) -> tuple[float, float]:
    return measured("-m", "frame", *arguments)


def prepared(work: Path, photos: int) -> tuple[pd.DataFrame, list[object]]:
    """The table of so many photos, and the options of a catalogue."""
    measured(__file__, "draw", work, photos)
    command("run", "baselines/vit", "observers=null", "--profile=smoke", "--out", work / "model")
    return pd.read_csv(work / "metadata.csv"), ["--model", work / "model", "--locator=none"]


@app.command()
def times(sizes: Annotated[list[int] | None, typer.Argument()] = None, recipe: str = "identify"):
    sizes = sizes or [1000, 10_000]
    with TemporaryDirectory() as folder:
        table, options = prepared(work := Path(folder), max(sizes))
        for size in sizes:
            file, listed = work / f"{size}.db", work / "photos.csv"
            table[["path"]][:size].to_csv(listed, index=False)
            out = f"--out={work}/{size}"
            grouping = command("group", file, listed, out, "--recipe", recipe, *options)
            table[:size].to_csv(listed, index=False)
            calibrating = command("confirm", file, listed)  # Naming them all calibrates.
            enrolling = command(
                "enroll", work / f"{size}e.db", listed, "--recipe", recipe, *options
            )
            for job, (seconds, peak) in zip(
                ("group", "calibrate", "enrol"), (grouping, calibrating, enrolling), strict=True
            ):
                print(f"{job} {size:,}: {seconds:.0f} s, {peak:.2f} GB", flush=True)


@app.command()
def memory(size: Annotated[int, typer.Argument()] = 100_000):
    with TemporaryDirectory() as folder:
        table, options = prepared(work := Path(folder), REPEATED + ASKED)
        table[:REPEATED].to_csv(listed := work / "photos.csv", index=False)
        command("enroll", file := work / "catalog.db", listed, *options)
        measured(__file__, "repeat", file, size)
        print(f"{file.stat().st_size / size / 1e3:.0f} kB a photo")
        table[["path"]][REPEATED:].to_csv(listed, index=False)
        seconds, peak = command("identify", file, listed, f"--out={work}/out")
        print(
            f"Calibrating, and identifying {ASKED} among {size:,}: {seconds:.0f} s, {peak:.2f} GB"
        )


@app.command(hidden=True)
def draw(work: Path, photos: int):
    from frame_plugins.datasets.simulated.animals import write_animals

    write_animals(work, photos // PHOTOS_EACH, PHOTOS_EACH)


@app.command(hidden=True)
def repeat(file: Path, size: int):
    """Index the photos as for a gallery of this size, and copy their rows under other names."""
    from types import SimpleNamespace

    import frame
    from frame_wildlife.search.gallery import Album, Gallery
    from frame_wildlife.search.recipe import read_identification

    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        db.execute("DELETE FROM features WHERE kind LIKE 'index%' OR kind LIKE 'trials%'")
        keys = [row[0] for row in db.execute("SELECT photo FROM photos")]
        stored = {(kind, key): v for kind, key, v in db.execute("SELECT * FROM features")}
        shelf = SimpleNamespace(
            load=lambda *at: stored.get(at),
            save=stored.update,
            holding=lambda kind: {key for held, key in stored if held == kind},
        )
        describers, clues = read_identification(None, None, ()).build(frame.Registry())
        gallery = Gallery(Album(shelf, describers), keys * (size // len(keys)))
        for clue in clues.values():
            if hasattr(clue, "propose") and hasattr(clue, "describer"):
                clue.propose(gallery[0], gallery, pd.Series(False, range(len(gallery))).to_numpy())
        db.execute("BEGIN")
        db.executemany(
            "REPLACE INTO features VALUES (?, ?, ?)", [(*k, v) for k, v in stored.items()]
        )
        tables = {
            "photos (photo, path, identity, details)": "photo || :n, path, identity || :n, '{}'",
            "pictures": "photo || :n, jpeg",
            "embeddings": "photo || :n, vector",
            "features": "kind, photo || :n, arrays",
        }
        for table, columns in tables.items():
            name = table.split()[0]
            db.execute(f"CREATE TEMP TABLE first_{name} AS SELECT * FROM {name} WHERE photo != ''")
            copy = f"INSERT INTO {table} SELECT {columns} FROM first_{name}"
            db.executemany(copy, [{"n": f"r{turn}"} for turn in range(1, size // len(keys))])
        db.execute("COMMIT")


if __name__ == "__main__":
    app()
