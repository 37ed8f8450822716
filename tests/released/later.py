"""What a user does with the things that 6500796 stored, through its public names alone.

`make_later.py` ran these with that commit and kept their results. The tests run them again and
compare. Each works in a folder that holds the unpacked archive.
"""

import shutil
from pathlib import Path

from released import uses
from released.uses import PLUGINS

import frame
from frame_wildlife import Catalog
from frame_wildlife.catalog import open_desk

ARCHIVE = Path(__file__).with_name("6500796.tar.xz")
HOME = Path("/tmp/frame-6500796")
"""Where the archive was made, which its runs and its catalogue record."""


def suitability(folder):
    run = frame.load(folder)
    predicted = run.predict("niche/few.csv", ["data.rasters=niche"])
    return {"metrics": run.evaluate("niche"), **predicted.to_dict("list")}


def state(catalog):
    """A photo's name is None while it waits, and empty once it is set aside."""
    census = Catalog(catalog).census()
    with open_desk(catalog) as desk:
        names = {card.path: desk.name_of(card.photo) for card in desk.cards()}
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
    with open_desk(shutil.copy(stored, "proposed.db")) as desk:
        return {
            card.path: {
                "verdict": card.verdict,
                "matches": [list(match[:3]) for match in desk.matches(card.photo)],
            }
            for card in desk.cards()
            if card.verdict and desk.name_of(card.photo) is None
        }


def ranking(stored):
    """By the model that the catalogue holds, and nothing else."""
    with Catalog(shutil.copy(stored, "searched.db"), plugins=PLUGINS) as catalog:
        matches = catalog.identify("photos/new.csv", matcher="none", top=2)
    return matches[["path", "rank", "identity", "score"]].to_dict("list")
