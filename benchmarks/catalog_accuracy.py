"""How often a catalogue names the right animal, and whether its verdicts keep their rate.

python benchmarks/catalog_accuracy.py DATA WORK [--split train] [--model RUN] [--most 12]

DATA/metadata.csv has `path`, `identity`, `split` and perhaps `encounter`. WORK keeps the catalogue
and each finished trial, so a run that was stopped goes on. New photos come with no details, unless
a trial gives them their encounters.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import typer

from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.answer import Settings
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.catalog.search import Search
from frame_wildlife.catalog.store import Store, open_store
from frame_wildlife.catalog.stored_index import StoredMarks

COLUMNS = ["trial", "draw", "stranger", "rank", "verdict"]


def main(
    data: Path,
    work: Path,
    split: str = "test",
    most: int = 1000,
    draws: int = 20,
    in_turn: bool = True,
    model: Path | None = None,
) -> None:
    """At `most` photos of each individual are used, evenly spaced."""
    table = pd.read_csv(data / "metadata.csv", dtype=str).query("split == @split")
    table = pd.concat(
        each.iloc[np.linspace(0, len(each) - 1, min(most, len(each))).round()]
        for _, each in table.sort_values("path").groupby("identity")
    )
    table["path"] = [str((data / path).resolve()) for path in table["path"]]
    work.mkdir(parents=True, exist_ok=True)
    file = work / "catalog.db"

    trials: dict[str, Callable[[], list[tuple]]] = {"last": partial(last, file, model, table)}
    if in_turn:
        trials["in-turn"] = partial(each_in_turn, file, table)
    trials |= {f"draw-{n}": partial(with_strangers, file, table, n) for n in range(draws)}
    for name, trial in trials.items():
        if not (work / f"{name}.csv").exists():
            pd.DataFrame(trial(), columns=COLUMNS).to_csv(work / f"{name}.csv", index=False)
    report(pd.concat(pd.read_csv(work / f"{name}.csv") for name in trials))


def last(file: Path, model: Path | None, table: pd.DataFrame) -> list[tuple]:
    """With the commands: enrol all but each animal's latest photos, and identify those."""
    late, listed, rows = latest(table), file.with_name("photos.csv"), []
    with Catalog(file, model) as catalog:
        table[~late].to_csv(listed, index=False)
        catalog.enroll(listed)
        for trial, columns in ways(table, "last").items():
            table.loc[late, ["path", *columns]].to_csv(listed, index=False)
            found = catalog.identify(listed)
            for path, truth in table.loc[late, ["path", "identity"]].to_numpy():
                own = found[found["path"] == path]
                own = own[own["photo"] == own["photo"].iloc[0]]  # The photo's subject.
                rank = rank_of(truth, own["identity"].tolist())
                rows.append((trial, 0, False, rank, own["verdict"].iloc[0]))
    return rows


def each_in_turn(file: Path, table: pd.DataFrame) -> list[tuple]:
    """Each encounter of an animal that has another is hidden, and asked."""
    with searching(file, table, table) as (search, sightings):
        thresholds, rows = search.calibrate(), []
        returning = table[table.groupby("identity")["encounter"].transform("nunique") > 1]
        for encounter, photos in returning.groupby("encounter"):
            shown = np.array([each.details["encounter"] != encounter for each in search.named])
            for trial, truth, ranked in asking(search, sightings, photos, shown, "in turn"):
                rank = rank_of(truth, [each.identity for each in ranked])
                rows.append((trial, 0, False, rank, thresholds.verdict(ranked)))
    return rows


def with_strangers(file: Path, table: pd.DataFrame, draw: int) -> list[tuple]:
    """A third of the animals are left out. Over each three draws, every animal is so once."""
    names = np.random.default_rng(draw // 3).permutation(np.unique(table["identity"]))
    if "encounter" not in table:
        table = table.sample(frac=1, random_state=draw)
    strange, late = table["identity"].isin(names[draw % 3 :: 3]), latest(table)
    with searching(file, table, table[~strange & ~late]) as (search, sightings):
        thresholds, shown, rows = search.calibrate(), np.ones(len(search.named), bool), []
        asked = table[late | strange] if "encounter" in table else table[late]
        for _, photos in asked.groupby("encounter" if "encounter" in table else "path"):
            for trial, truth, ranked in asking(search, sightings, photos, shown, "open"):
                rank = rank_of(truth, [each.identity for each in ranked])
                verdict = thresholds.verdict(ranked)
                rows.append((trial, draw, truth not in search.names, rank, verdict))
    return rows


def latest(table: pd.DataFrame) -> pd.Series:
    """The last encounter of each animal that has two, or without any, half of its photos."""
    if "encounter" not in table:
        paths = table.groupby("identity")["path"]
        return paths.cumcount() >= paths.transform("size") // 2
    order = table["encounter"].astype(int)
    own = order.groupby(table["identity"])
    return (order == own.transform("max")) & (own.transform("nunique") > 1)


def ways(table: pd.DataFrame, trial: str) -> dict[str, list[str]]:
    """The columns that the new photos come with."""
    return {trial: []} | ({f"{trial}, by encounter": ["encounter"]} if "encounter" in table else {})


def rank_of(truth: str, names: list[str]) -> float:
    return names.index(truth) + 1 if truth in names else np.inf


@contextmanager
def searching(
    file: Path, table: pd.DataFrame, known: pd.DataFrame
) -> Iterator[tuple[Search, dict[str, Sighting]]]:
    """The search of a catalogue of `known` alone, in a copy that has every photo described."""
    with TemporaryDirectory() as folder, open_store(shutil.copy(file, folder)) as store:
        store.write("DELETE FROM cache", [()])
        sightings = dict(sightings_of(store, table))
        named = [sightings[path] for path in known["path"] if path in sightings]
        yield Search(store, named, Settings(), StoredMarks(store, [], ())), sightings


def sightings_of(store: Store, table: pd.DataFrame) -> Iterator[tuple[str, Sighting]]:
    """Those in which an animal was found."""
    for row in table.to_dict("records"):
        path, name = row.pop("path"), row.pop("identity")
        if photos := store.photos_at(path):
            yield path, Sighting(min(photos), path, name, row)


def asking(
    search: Search, known: dict[str, Sighting], photos: pd.DataFrame, shown: np.ndarray, trial: str
) -> Iterator[tuple]:
    """The candidates for each photo of one encounter: alone, and with the others."""
    pool = [known[path]._replace(details={}) for path in photos["path"] if path in known]
    vectors = search.store.embeddings([each.photo for each in pool])
    found = [search.evidence(each, shown) for each in pool]
    for name, together in ways(photos, trial).items():
        rows = [slice(None)] if together and pool else [slice(n, n + 1) for n in range(len(pool))]
        ranked = [each for at in rows for each in search.ranked(found[at], vectors[at], shown, 5)]
        for candidates in ranked + [[]] * (len(photos) - len(pool)):
            yield name, photos["identity"].iloc[0], candidates


def report(results: pd.DataFrame) -> None:
    rates = results[["trial", "stranger", "draw"]].assign(
        rank1=results["rank"] <= 1,
        top5=results["rank"] <= 5,
        known=results["verdict"] == "known",
        misnamed=(results["verdict"] == "known") & (results["rank"] > 1),
        new=results["verdict"] == "new",
    )
    groups = rates.drop(columns="draw").groupby(["trial", "stranger"])
    by_draw = rates.groupby(["trial", "stranger", "draw"])["known"].mean()
    spread = by_draw.groupby(["trial", "stranger"]).agg(known_least="min", known_most="max")
    print(groups.mean().assign(photos=groups.size()).join(spread).round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
