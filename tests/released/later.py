"""What a user does with the things that 6500796 stored, through its public names and tables.

`make_later.py` ran these with that commit and kept their results. The tests run them again and
compare. Each works in a folder that holds the unpacked archive.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from released import uses
from released.uses import PLUGINS

import frame
from frame_wildlife import Catalog

ARCHIVE = Path(__file__).with_name("6500796.tar.xz")
HOME = Path("/tmp/frame-6500796")
"""Where the archive was made, which its runs and its catalogue record."""
NAME = "coalesce(identity, (SELECT '' FROM changes WHERE changes.photo = photos.photo))"


def suitability(folder):
    run = frame.load(folder)
    predicted = run.predict("niche/few.csv", ["data.rasters=niche"])
    return {"metrics": run.evaluate("niche"), **predicted.to_dict("list")}


def rows(catalog, query, *parameters):
    with closing(sqlite3.connect(catalog)) as connection:
        return connection.execute(query, parameters).fetchall()


def state(catalog):
    """A photo's name is None while it waits, and empty once it is set aside."""
    census = Catalog(catalog).census()
    names = dict(rows(catalog, f"SELECT path, {NAME} FROM photos ORDER BY rowid"))
    counts = {key: getattr(census, key) for key in ("photos", "individuals")}
    return {"names": names, "sightings": uses.sightings(catalog), **counts}


def history(stored, actions):
    """The catalogue as it is, and after each undo."""
    catalog = shutil.copy(stored, "undone.db")
    gave = [{"captures": uses.sightings(catalog, "--history", "month"), **state(catalog)}]
    for _ in range(actions):
        undone = Catalog(catalog).undo()
        gave.append({"undone": [undone.summary, undone.time, undone.changed], **state(catalog)})
    return gave


def proposals(stored):
    """What the last search said of each photo that it was asked about."""
    Catalog(catalog := shutil.copy(stored, "proposed.db")).census()  # Opening it migrates it.
    asked = f"SELECT photo, path, verdict FROM photos JOIN proposals USING (photo) WHERE {NAME}"
    matches = "SELECT other, score, points FROM candidates WHERE photo = ? ORDER BY rank"
    return {
        path: {"verdict": verdict, "matches": [*map(list, rows(catalog, matches, photo))]}
        for photo, path, verdict in rows(catalog, f"{asked} IS NULL")
    }


def ranking(stored):
    """By the model that the catalogue holds, and nothing else."""
    with Catalog(shutil.copy(stored, "searched.db"), plugins=PLUGINS) as catalog:
        matches = catalog.identify("photos/new.csv", matcher="none", top=2)
    return matches.to_dict("list")
