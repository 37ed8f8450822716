"""What `frame learn` gains on later photos, which neither its training nor its judging has seen.

python benchmarks/catalog_learning.py DATA WORK [--split all] [--budget 20m] [--seed 0]

DATA and WORK are as for catalog_accuracy.py. Of dated photos, all the earlier ones are enrolled.
With `--recipe FILE`, the catalogue does not learn, and moves to what was learnt on other animals.
"""

import shutil
import time
from pathlib import Path

import pandas as pd
import trials
import typer

from frame_wildlife import Catalog, learn


def main(
    data: Path,
    work: Path,
    split: str = "test",
    budget: str = "20m",
    seed: int = 0,
    locator: str = "salient",
    recipe: Path | None = None,
) -> None:
    table = trials.read(data, split, most=10_000, earlier=10_000)
    late, file, listed = trials.latest(table), work / "catalog.db", work / f"photos {seed}.csv"
    work.mkdir(parents=True, exist_ok=True)
    table[~late].drop(columns="late", errors="ignore").to_csv(listed, index=False)
    Catalog(file, locator=locator).enroll(listed)
    asked = table[late & table["identity"].isin(table["identity"][~late])]
    asked[["path"]].to_csv(listed, index=False)

    def report(name: str, file: Path) -> None:
        found = Catalog(file).identify(listed).merge(asked, on="path", suffixes=("", "_true"))
        found = found[found["photo"] == found.groupby("path")["photo"].transform("first")]
        right = found[found["identity"] == found["identity_true"]]
        first = right[right["rank"] == 1]
        counts = {"Rank-1": first, "top-5": right, "known": first[first["verdict"] == "known"]}
        shares = pd.Series({key: len(each) / len(asked) for key, each in counts.items()})
        print(f"{name}, {len(asked)} photos: {shares.round(3).to_dict()}", flush=True)

    report("Before", file)
    copy, started = Path(shutil.copy(file, work / f"seed {seed}.db")), time.monotonic()
    if recipe:
        Catalog(copy, recipe=recipe).reembed()
    else:
        print(learn(copy, [f"seed={seed}"], budget=budget).explanation)
    print(f"It took {(time.monotonic() - started) / 60:.1f} minutes.")
    report("After", copy)


if __name__ == "__main__":
    typer.run(main)
