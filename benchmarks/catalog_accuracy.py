"""How often a catalogue names the right animal, and whether its verdicts keep their rate.

python benchmarks/catalog_accuracy.py DATA WORK [--split train] [--most 12] [--draws 20]

DATA/metadata.csv has `path`, `identity`, `split` and perhaps `encounter`, `date` and `viewpoint`.
WORK keeps the catalogue and each finished trial, so a run that was stopped goes on. New photos come
with no details, unless a trial gives them encounters.
"""

import sqlite3
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import trials
import typer
from PIL import Image, ImageEnhance

import frame
from frame_wildlife import Catalog
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.encounters import EncounterRule
from frame_wildlife.search.gallery import SHARED, Album
from frame_wildlife.search.identify import Identifier, doubt_unseen_sides, pooled
from frame_wildlife.search.recipe import read_identification
from frame_wildlife.search.shelves import MemoryShelf

COLUMNS = ["trial", "draw", "stranger", "rank", "verdict"]
RETURNING, STRANGERS = 40, 30
"""At most so many photos are asked in one draw."""


def main(data: Path, work: Path, split: str = "test", most: int = 1000, draws: int = 20) -> None:
    """At `most` photos of each individual are used. The harder kinds get half of the draws."""
    table, file = trials.read(data, split, most), work / "catalog.db"
    work.mkdir(parents=True, exist_ok=True)
    photos = Photos(file)
    planned = {"last": partial(last, file, table)}
    if "encounter" in table and "date" not in table:
        planned["in turn"] = partial(each_in_turn, photos, table)
    small = ["nine"] if table["identity"].nunique() > 14 else []  # Else two thirds are as few.
    for draw in range(draws):
        for kind in ["two thirds", *small, "bursts"][: None if draw < draws / 2 else 1]:
            planned[f"{kind} {draw}"] = partial(with_strangers, photos, table, kind, draw)
    for name, trial in planned.items():
        if not (work / f"{name}.csv").exists():
            pd.DataFrame(trial(), columns=COLUMNS).to_csv(work / f"{name}.csv", index=False)
    report(pd.concat(pd.read_csv(work / f"{name}.csv") for name in planned))


def last(file: Path, table: pd.DataFrame) -> list[tuple]:
    """With the commands: enrol all but each animal's latest photos, and identify those."""
    late, listed, rows = trials.latest(table), file.with_name("photos.csv"), []
    with Catalog(file) as catalog:
        table[~late].drop(columns="late", errors="ignore").to_csv(listed, index=False)
        catalog.enroll(listed)
        table.loc[late, ["path"]].to_csv(listed, index=False)
        found = catalog.identify(listed)
        catalog.identify(listed, matcher="none", top=1)  # It embeds them, for the other trials.
    for path, truth in table.loc[late, ["path", "identity"]].to_numpy():
        own = found[found["path"] == path]
        own = own[own["photo"] == own["photo"].iloc[0]]  # The photo's subject.
        stranger = truth not in table["identity"][~late].to_numpy()
        rows.append(
            ("last", 0, stranger, rank_of(truth, [*own["identity"]]), own["verdict"].iloc[0])
        )
    return rows


class Photos:
    """The catalogue's pictures, masks and embeddings, by path. `PATH#1` is a near copy."""

    def __init__(self, file: Path) -> None:
        self.file, self.shelf = file, MemoryShelf(self.picture, self.embeddings)
        self.parts = read_identification(None, None, ()).build(frame.Registry())

    def stored(self, key: str) -> tuple | None:
        query = """
            SELECT jpeg, arrays, vector FROM paths JOIN pictures USING (photo)
                JOIN features USING (photo) JOIN embeddings USING (photo)
            WHERE path = ? AND kind = 'mask' ORDER BY photo"""
        with closing(sqlite3.connect(self.file)) as database:
            return database.execute(query, [key.partition("#")[0]]).fetchone()

    def picture(self, key: str) -> tuple[Image.Image, np.ndarray]:
        image, mask = (Image.open(BytesIO(each)) for each in self.stored(key)[:2])
        if "#" in key:  # The hand has moved a little, and so has the exposure.
            rng = np.random.default_rng(list(key[-24:].encode()))
            box, angle = [0, 0, 1, 1] + rng.uniform(0, 0.05, 4) * [1, 1, -1, -1], rng.normal(0, 1.5)
            image, mask = (
                each.rotate(angle, Image.Resampling.BILINEAR).crop(tuple(box * (each.size * 2)))
                for each in (image, mask)
            )
            image = ImageEnhance.Brightness(image).enhance(rng.uniform(0.85, 1.15))
        return image.convert("RGB"), np.asarray(mask, bool)

    def embeddings(self, keys: list[str]) -> np.ndarray:
        return np.array([np.frombuffer(self.stored(key)[2], "<f4") for key in keys])

    def sightings(self, table: pd.DataFrame, columns: list[str]) -> list[Sighting]:
        """Those in which an animal was found."""
        return [
            Sighting(row["path"], row["path"], row["identity"], {c: row[c] for c in columns})
            for row in table.to_dict("records")
            if self.stored(row["path"])
        ]

    def identifier(self, known: pd.DataFrame) -> Identifier:
        """As in a new catalogue of these photos alone."""
        contents = self.shelf.contents
        for kind, key in [each for each in contents if each[1] == SHARED or "index" in each[0]]:
            del contents[kind, key]
        named = self.sightings(known, [column for column in trials.DETAILS if column in known])
        album = Album(self.shelf, self.parts.describers)
        return Identifier(self.parts.clues, album, named, EncounterRule())


def each_in_turn(photos: Photos, table: pd.DataFrame) -> list[tuple]:
    """Each encounter of an animal that has another is hidden, and asked."""
    identifier = photos.identifier(table.drop(columns="viewpoint", errors="ignore"))
    returns = table.groupby("identity")["encounter"].nunique() > 1
    answers = [each for each in identifier.cross_check() if returns[each.sighting.identity]]
    together = pooled(answers, identifier.rule)
    return [
        *rows_of("in turn", 0, identifier, answers),
        *rows_of("in turn, with encounters", 0, identifier, together),
    ]


def with_strangers(photos: Photos, table: pd.DataFrame, kind: str, draw: int) -> list[tuple]:
    """The catalogue has `two thirds` of the animals, or `nine`, or nine in untimed `bursts`.

    The photos are asked alone, and also in herds of five that mix all kinds.
    """
    late = trials.latest(table, draw)
    names = np.random.default_rng(draw // 3).permutation(np.unique(table["identity"]))
    kept = np.setdiff1d(names, names[draw % 3 :: 3])  # Each is left out once in three draws.
    if kind != "two thirds":
        returning = np.intersect1d(table["identity"][late], table["identity"][~late])
        kept = np.random.default_rng(draw).permutation(returning)[:9]
    known = table[~late & table["identity"].isin(kept)]
    if kind == "bursts":  # Two frames of each of three photos, from other encounters if there are.
        by = ["identity", "encounter" if "encounter" in known else "path"]
        apart = known.iloc[known.groupby(by).cumcount().argsort(kind="stable")]
        firsts = apart.groupby("identity").head(3)[["path", "identity"]]
        known = pd.concat([firsts, firsts.assign(path=firsts["path"] + "#1")])
    asked = table[late].sample(frac=1, random_state=draw)
    strange = ~asked["identity"].isin(known["identity"])
    asked = pd.concat([asked[~strange].head(RETURNING), asked[strange].head(STRANGERS)])

    identifier = photos.identifier(known)
    answers = identifier.answer(photos.sightings(asked.sample(frac=1, random_state=draw), []))
    answers = [each._replace(group=each.sighting.photo) for each in answers]
    answers = doubt_unseen_sides(identifier.known.named, answers, identifier.error_rate)
    herds = [
        each._replace(sighting=each.sighting._replace(details={"encounter": str(row // 5)}))
        for row, each in enumerate(answers)
    ]
    rows = rows_of(kind, draw, identifier, answers)
    if kind == "two thirds":
        rows += rows_of("herds", draw, identifier, pooled(herds, identifier.rule))
    return rows


def rows_of(trial: str, draw: int, identifier: Identifier, answers: list) -> list[tuple]:
    return [
        (trial, draw, truth not in identifier.known.names, rank_of(truth, ranked), each.verdict)
        for each in answers
        for truth, ranked in [(each.sighting.identity, [c.identity for c in each.candidates])]
    ]


def rank_of(truth: str, names: list[str]) -> float:
    return names.index(truth) + 1 if truth in names else np.inf


def report(results: pd.DataFrame) -> None:
    verdict, first = results["verdict"], results["rank"] <= 1
    rates = results[["trial", "stranger"]].assign(
        rank1=first,
        top5=results["rank"] <= 5,
        rightly_known=(verdict == "known") & first,
        **{each: verdict == each for each in ("known", "new", "review", "unclear", "empty")},
    )
    groups = rates.groupby(["trial", "stranger"])
    print(groups.mean().assign(photos=groups.size()).round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
