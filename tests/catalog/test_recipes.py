"""A catalogue keeps its recipe, and describes only what a new one changes."""

import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

import frame
from frame_wildlife import Catalog
from frame_wildlife.catalog.store import open_store
from frame_wildlife.search import Evidence, Marks, gallery

PHOTOS = 20


@pytest.fixture
def dots():
    """A plugin with a describer that counts its calls by `size`, and a clue that reads it."""

    class Dots:
        calls, stop_after = Counter(), None

        def __init__(self, *, size: int = 1):
            if size < 0:
                raise frame.FrameError("a dot has no such size")
            self.size, self.signature = size, f"dots {size}"

        def describe(self, body):
            if self.calls.total() == self.stop_after:
                raise KeyboardInterrupt
            self.calls[self.size] += 1
            colour = np.asarray(body.photo, np.float32).mean((0, 1))
            return Marks(np.array([[0, 0, 0, 1]], np.float32), colour[None])

    class Near:
        shortlist = 3

        def __init__(self, *, describer: str):
            self.describer, self.signature = describer, f"near {describer}"

        def score(self, query, other, matches):
            one, two = (each.marks(self.describer).descriptors for each in (query, other))
            return Evidence(-float(np.abs(one - two).sum()))

    Dots.plugin = {"describers": {"dots": Dots}, "clues": {"near": Near}}
    return Dots


def with_dots(**sizes):
    return {
        "locator": "none",
        "describers": {name: {"use": "dots", "size": size} for name, size in sizes.items()},
        "clues": {"look": "cosine"} | {name: {"use": "near", "describer": name} for name in sizes},
    }


def stored(file):
    with open_store(file) as store:
        return store.setting("recipe")


@pytest.fixture
def recipe_file(tmp_path):
    (tmp_path / "mine.yaml").write_text("locator: none\nclues: {mine: cosine}")
    return tmp_path / "mine.yaml"


def test_a_catalogue_stores_the_default_with_every_option(catalog):
    recipe = stored(catalog)
    assert recipe["locator"] == {"use": "none"}
    assert (
        recipe["clues"]["blobs"]["describer"] == "blobs"
        and "neighbours" in recipe["clues"]["blobs"]
    )


@pytest.mark.parametrize("command", ["enroll", "group"])
def test_a_recipe_is_remembered_without_its_file(
    command, cli, animals, tiny_run, recipe_file, tmp_path
):
    file, out = tmp_path / "c.db", ["--out", tmp_path] * (command == "group")
    result = cli(command, file, animals.known, "--model", tiny_run, "--recipe", recipe_file, *out)
    assert result.code == 0, result.err
    assert list(stored(file)["clues"]) == ["mine"]
    recipe_file.unlink()
    cli("enroll", file, animals.known)
    matches = Catalog(file).identify(animals.rest)
    assert "mine" in matches and "look" not in matches


def test_a_matcher_is_for_one_search_alone(catalog, animals):
    before = stored(catalog)
    assert "pairs" in Catalog(catalog).identify(animals.rest, matcher="none")
    assert stored(catalog) == before


def test_moving_to_a_recipe_keeps_the_model_and_the_names(
    cli, catalog, animals, recipe_file, names_in
):
    def model():
        with closing(sqlite3.connect(catalog)) as connection:
            tables = ("model", "model_files", "embeddings")
            return [connection.execute(f"SELECT * FROM {each}").fetchall() for each in tables]

    before = model()
    result = cli("reembed", catalog, "--recipe", recipe_file)
    assert "now uses the recipe" in result.out and "Embedded" not in result.out
    assert list(stored(catalog)["clues"]) == ["mine"]
    assert model() == before and names_in(catalog) == animals.enrolled


def test_another_recipe_describes_only_what_it_changes(catalog, dots):
    def described(**sizes):
        dots.calls.clear()
        Catalog(catalog, plugins=[dots.plugin], recipe=with_dots(**sizes)).reembed()
        return dots.calls

    assert described(small=1) == {1: PHOTOS}
    assert described(small=1) == {}
    assert described(small=1, large=2) == {2: PHOTOS}
    assert described(renamed=1, large=3) == {3: PHOTOS}


def test_describing_goes_on_after_an_interruption(catalog, dots, monkeypatch, names_in, animals):
    monkeypatch.setattr(gallery, "AT_ONCE", 4)
    monkeypatch.setattr(gallery, "on_every_core", map)
    opened = Catalog(catalog, plugins=[dots.plugin], recipe=with_dots(small=1))
    dots.stop_after = 9  # Two batches are done, and the third is lost.
    with pytest.raises(KeyboardInterrupt):
        opened.reembed()
    dots.stop_after = None
    dots.calls.clear()
    opened.reembed()
    assert dots.calls == {1: PHOTOS - 8} and names_in(catalog) == animals.enrolled


@pytest.mark.parametrize(
    ("recipe", "reason"),
    [
        ("idnetify", "did you mean 'identify'"),
        ({"clues": {"look": "cosnie"}}, "did you mean 'cosine'"),
        ({"extends": "identify", "describers": {"blobs": None}}, "no describer 'blobs'"),
        (with_dots(small=1) | {"clues": {"a": {"use": "near", "describer": "small"}}}, "proposes"),
        (with_dots(small=-1), "no such size"),
    ],
)
def test_a_bad_recipe_is_refused_before_anything_changes(
    recipe, reason, catalog, dots, animals, tiny_run, tmp_path
):
    before = catalog.read_bytes()
    old, new = (
        Catalog(file, tiny_run, plugins=[dots.plugin], recipe=recipe)
        for file in (catalog, tmp_path / "new.db")
    )
    with pytest.raises(frame.FrameError, match=reason):
        old.reembed()
    for job in (old.enroll, old.group, new.enroll, new.group):
        with pytest.raises(frame.FrameError, match=reason):
            job(animals.folder / "metadata.csv")
    assert catalog.read_bytes() == before and not new.file.exists()
