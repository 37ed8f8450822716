"""How well and how fast a catalogue finds an animal.

python benchmarks/catalog_search.py accuracy DATA [--most 20] [--split train] [--model RUN]
python benchmarks/catalog_search.py speed [--photos 100000]
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import typer

import frame
from frame_plugins.catalog.enrolment import enroll
from frame_plugins.catalog.identification import Settings, answer, identify
from frame_plugins.catalog.pairs import Pairs
from frame_plugins.catalog.search import Gallery
from frame_plugins.catalog.store import ModelStamp, Sighting, open_catalog
from frame_plugins.datasets.simulated.animals import write_animals

app = typer.Typer(add_completion=False)


@app.command()
def accuracy(
    data: Path,
    split: str = "test",
    enrolled: int = 8,
    most: int = 1000,
    draws: int = 50,
    model: Path | None = None,
) -> None:
    """Enrol half of the photos of some individuals in DATA/metadata.csv, and identify the rest.

    First with the commands, on the first half of the first individuals. Then over random draws of
    both. At `most` photos of each individual are used, evenly spaced.
    """
    table = pd.read_csv(data / "metadata.csv", dtype=str).query("split == @split")
    table = pd.concat(
        each.iloc[np.linspace(0, len(each) - 1, min(most, len(each))).round()]
        for _, each in table.sort_values("path").groupby("identity")
    )
    table["path"] = [str((data / path).resolve()) for path in table["path"]]
    truth = table.set_index("path")["identity"]
    settings = Settings("sift", error_rate=0.05, shortlist=50, top=5)

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        file = folder / "catalog.db"
        known, rest = halves(table, enrolled)
        known.to_csv(folder / "known.csv", index=False)
        rest[["path"]].to_csv(folder / "rest.csv", index=False)
        with timed("Enrolling and identifying"):
            print(enroll(file, folder / "known.csv", model, (), ()))
            print(identify(file, folder / "rest.csv", folder, settings, (), ()))
        first = pd.read_csv(folder / "matches.csv", dtype=str).query("rank == '1'")
        results = {"first half": scores(first, truth, known)}

        with open_catalog(file) as catalog:
            stamp = catalog.model()
            assert stamp is not None
            photos = {path: catalog.photos_at(path)[0] for path in table["path"]}
            for matcher in ("sift", "none"):
                pairs = Pairs(catalog, frame.Registry().build("matcher", matcher))
                drawn = []
                for seed in range(draws):
                    known, rest = halves(table.sample(frac=1, random_state=seed), enrolled, seed)
                    named, asked = (
                        [Sighting(photos[path], path, truth[path], {}) for path in part["path"]]
                        for part in (known, rest)
                    )
                    answers, _ = answer(catalog, stamp, pairs, named, asked, settings)
                    rows = [(a.sighting.path, a.candidates[0].identity, a.verdict) for a in answers]
                    first = pd.DataFrame(rows, columns=["path", "identity", "verdict"])
                    drawn.append(scores(first, truth, known))
                results[f"{draws} draws, {matcher}"] = pd.DataFrame(drawn).mean()
    print(pd.DataFrame(results).round(3).to_string())


def halves(
    table: pd.DataFrame, enrolled: int, seed: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    names = np.unique(table["identity"])
    names = names if seed is None else np.random.default_rng(seed).permutation(names)
    by_individual = table.groupby("identity")["path"]
    early = by_individual.cumcount() < by_individual.transform("size") // 2
    chosen = early & table["identity"].isin(names[:enrolled])
    return table[chosen], table[~chosen]


def scores(first: pd.DataFrame, truth: pd.Series, known: pd.DataFrame) -> pd.Series:
    actual = first["path"].map(truth)
    right, returning = first["identity"] == actual, actual.isin(known["identity"])
    called_known, called_new = first["verdict"] == "known", first["verdict"] == "new"
    result = pd.Series(
        {
            "enrolled: photos": returning.sum(),
            "enrolled: rank-1": right[returning].mean(),
            "enrolled: known": called_known[returning].mean(),
            "enrolled: known, wrongly": (called_known & ~right)[returning].mean(),
            "enrolled: new": called_new[returning].mean(),
            "strangers: photos": (~returning).sum(),
            "strangers: known": called_known[~returning].mean(),
            "strangers: new": called_new[~returning].mean(),
        }
    )
    result["rank-1 of 0.95 or more"] = float(result["enrolled: rank-1"] >= 0.95)
    return result


@app.command()
def speed(photos: int = 100_000, width: int = 384, queries: int = 10) -> None:
    """Search a catalogue of random embeddings, each query planted near one of them.

    Only the shortlisted photos are given pictures, of simulated animals, to keep the file small.
    """
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((photos, width), np.float32)
    planted = rng.choice(photos, queries, replace=False)
    asked = vectors[planted] + rng.standard_normal((queries, width), np.float32)
    vectors, asked = (v / np.linalg.norm(v, axis=1, keepdims=True) for v in (vectors, asked))
    pictured = set(np.argsort(-asked @ vectors.T)[:, :100].ravel())
    stamp = ModelStamp("random", "random vectors")

    with (
        TemporaryDirectory() as scratch,
        open_catalog(Path(scratch, "c.db"), create=True) as catalog,
    ):
        write_animals(Path(scratch), individuals=20, photos=5)
        jpegs = [file.read_bytes() for file in sorted(Path(scratch).glob("*/*.jpg"))]
        catalog.set_model(stamp, {}, {})
        catalog.add(
            stamp,
            (
                (
                    Sighting(f"photo-{row}", f"{row}.jpg", None, {}),
                    jpegs[row % len(jpegs)] if row in pictured or row >= photos else b"",
                    vector,
                )
                for row, vector in enumerate(np.vstack([vectors, asked]))
            ),
        )
        catalog.name({f"photo-{row}": str(row // 10) for row in range(photos)}, "benchmark")

        with timed(f"Loading {photos:,} embeddings, once"):
            named = catalog.sightings()
            keys, names = [each.photo for each in named], [str(each.identity) for each in named]
            stored = catalog.embeddings(keys)

        def search(matcher: str, label: str, first_query: int = 0) -> list[str]:
            pairs = Pairs(catalog, frame.Registry().build("matcher", matcher))
            gallery = Gallery(keys, names, stored, pairs, shortlist=50)
            with timed(f"{label}, for each photo", queries):
                return [
                    gallery.rank(f"photo-{photos + (at + first_query) % queries}", vector)[0].photo
                    for at, vector in enumerate(asked)
                ]

        found = search("none", "By embedding")
        hits = sum(photo == f"photo-{row}" for photo, row in zip(found, planted, strict=True))
        print(f"  found {hits} of {queries} planted photos")
        search("sift", "With SIFT, where no shortlisted photo has been described yet")
        # Other query photos for the same shortlists, so that no pair's result is stored.
        search("sift", "With SIFT, where their features are stored", first_query=1)


@contextmanager
def timed(label: str, count: int = 1) -> Iterator[None]:
    clock, processor = time.perf_counter(), time.process_time()
    yield
    clock, processor = time.perf_counter() - clock, time.process_time() - processor
    print(f"{label}: {clock / count:.3f} s, with {processor / count:.3f} s of CPU", flush=True)


if __name__ == "__main__":
    app()
