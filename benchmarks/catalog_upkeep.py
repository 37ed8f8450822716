"""How well a catalogue groups unnamed photos, and finds mistakes in its names.

python benchmarks/catalog_upkeep.py DATA [--split train] [--plantings 3]

DATA/metadata.csv has `path`, `identity`, `split` and perhaps `encounter`. Grouping is given the
paths alone, and pairs from one encounter do not count.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import typer
from scipy.cluster.hierarchy import DisjointSet

from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.store import open_store

EACH_KIND, READ = 5, 20


def main(data: Path, split: str = "test", plantings: int = 0) -> None:
    table = pd.read_csv(data / "metadata.csv", dtype=str).query("split == @split")
    table["path"] = [str((data / path).resolve()) for path in table["path"]]
    with TemporaryDirectory() as folder, Catalog(Path(folder, "catalog.db")) as catalog:
        listed = Path(folder, "photos.csv")
        table[["path"]].to_csv(listed, index=False)
        groups = catalog.group(listed).drop_duplicates("path")  # Each photo's subject.
        table = table.merge(groups[["path", "photo", "group"]], how="left", on="path")
        print("Pairs: precision {:.3f}, recall {:.3f}".format(*pairwise(table)), flush=True)

        table = table.dropna(subset="photo")
        for offers in (1, 3):
            recall = pairwise(table.assign(group=joined(catalog, table, offers)))[1]
            print(f"With the true ones of each group's first {offers} joins: recall {recall:.3f}")
        for seed in range(plantings):
            names, mistakes = plant(table, np.random.default_rng(seed))
            catalog.confirm(table[["photo"]].assign(identity=names), as_written=True)
            suspects = catalog.assess().suspects[:READ]
            found = sum(
                any(shows(row, *each) for row in suspects.itertuples()) for each in mistakes
            )
            print(f"Seed {seed}: {found} of {len(mistakes)} mistakes in the first {READ} suspects")


def pairwise(table: pd.DataFrame) -> tuple[float, float]:
    def same(column: pd.Series) -> np.ndarray:
        codes = pd.factorize(column)[0]
        return (codes[:, None] == codes) & (codes >= 0)

    counted = ~same(table.get("encounter", table["path"]))
    true, proposed = same(table["identity"]) & counted, same(table["group"]) & counted
    return (true & proposed).sum() / proposed.sum(), (true & proposed).sum() / true.sum()


def joined(catalog: Catalog, table: pd.DataFrame, offers: int) -> pd.Series:
    """The groups, once a person who never errs has looked at so many joins for each."""
    photos = table.dropna(subset="group").set_index("photo")
    together = DisjointSet(photos["group"])
    with open_store(catalog.file) as store:
        for photo, own in photos.drop_duplicates("group").iterrows():
            others = photos.reindex([each[0] for each in store.candidates(photo)])
            others = others[others["group"] != own["group"]][:offers]
            for group in others["group"][others["identity"] == own["identity"]]:
                together.merge(own["group"], group)
    return table["group"].map(together.__getitem__, na_action="ignore")


def plant(table: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.Series, list[tuple]]:
    """Some animals get a second name on half their photos, and others lose a photo to a third."""
    names, mistakes = table["identity"].copy(), []
    animals = rng.permutation(np.unique(names))
    for number, animal in enumerate(animals[: 2 * EACH_KIND]):
        rows = rng.permutation(table.index[table["identity"] == animal])
        if number < EACH_KIND:
            names[rows[::2]] = f"{animal} again"
            mistakes.append(({animal, f"{animal} again"}, None))
        else:
            names[rows[0]] = rng.choice(animals[animals != animal])
            mistakes.append((None, table["path"][rows[0]]))
    return names, mistakes


def shows(suspect: tuple, names: set[str] | None, path: str | None) -> bool:
    """The suspect has both of the names, or points at the very photo."""
    return {suspect.identity, suspect.other} == names or path in (suspect.path, suspect.other_path)


if __name__ == "__main__":
    typer.run(main)
