"""How often a catalogue finds a tiger in another clip.

python benchmarks/catalog_clips.py DATA WORK [--recipe FILE] [--locator none]

DATA/metadata.csv has ATRW's `path`, `identity`, `split`, `clip` and `cameras`. All the test photos
are enrolled. Each that several cameras saw is searched for, with its flank's own clip hidden.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from frame_wildlife import Catalog


def main(data: Path, work: Path, recipe: Path | None = None, locator: str = "salient") -> None:
    table = pd.read_csv(data / "metadata.csv", dtype=str).query("split == 'test'")
    table["path"] = [str((data / path).resolve()) for path in table["path"]]
    table["encounter"] = table["identity"] + " in " + table["clip"]
    work.mkdir(parents=True, exist_ok=True)
    table[["path", "identity", "encounter"]].to_csv(work / "photos.csv", index=False)
    catalog = Catalog(work / "catalog.db", recipe=recipe, locator=locator)
    catalog.enroll(work / "photos.csv")
    asked = set(table["path"][table["cameras"] == "cross"])
    with catalog.searching() as searching:
        identifier = searching.identifier()
        rows = [row for row, each in enumerate(identifier.known.named) if each.path in asked]
        right = [
            [each.identity == sighting.identity for each in candidates[:5]]
            for sighting, candidates, *_ in identifier.cross_check(rows)
        ]
        weights = dict(zip(identifier.search.clues, identifier.fusion.weights, strict=True))
    first, any_of_five = np.cumsum(right, axis=1).mean(axis=0)[[0, -1]]
    print(f"{len(rows):,} photos: Rank-1 {first:.3f}, top-5 {any_of_five:.3f}")
    print("Weights:", ", ".join(f"{name} {each:.2f}" for name, each in weights.items()))
    print(f"{time.process_time() / len(table):.2f} CPU seconds for each enrolled photo")


if __name__ == "__main__":
    typer.run(main)
