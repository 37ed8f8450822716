import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import frame
from frame_wildlife.catalog import embedders, store
from frame_wildlife.catalog.store import open_store
from frame_wildlife.search import recipe


@pytest.fixture
def tiny_default(monkeypatch):
    backbone = {"use": "timm", "name": "test_vit", "weights": "random"}
    monkeypatch.setattr(embedders, "DEFAULT_BACKBONE", backbone)
    monkeypatch.setattr(embedders, "DEFAULT_SIZE", 64)
    monkeypatch.setattr(recipe, "DEFAULT", {"locator": "none", "clues": {"look": "cosine"}})


def embeddings_in(file):
    with open_store(file) as opened:
        return opened.embeddings([each.photo for each in opened.sightings()])


def test_the_catalogue_holds_the_embeddings_of_the_run(catalog, animals, tiny_run, names_in):
    expected = frame.load(tiny_run).embed(animals.known)["embedding"]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert names_in(catalog) == animals.enrolled
    np.testing.assert_allclose(embeddings_in(catalog), expected, atol=1e-5)


def test_enrolling_twice_changes_nothing(cli, catalog, animals):
    before = catalog.read_bytes()
    assert "Enrolled 0 photos; 20 were there" in cli("enroll", catalog, animals.known).out
    assert catalog.read_bytes() == before


def test_a_copy_under_another_name_is_reported_and_not_added(
    cli, catalog, animals, tmp_path, names_in
):
    (tmp_path / "more" / "Zed").mkdir(parents=True)
    shutil.copy(animals.folder / "simulated-000/00.jpg", tmp_path / "more/Zed/copy.jpg")
    result = cli("enroll", catalog, tmp_path / "more")
    assert "Zed/copy.jpg is 'simulated-000', not 'Zed'" in result.err
    assert names_in(catalog) == animals.enrolled


def test_damaged_missing_and_unnamed_photos_are_reported(
    cli, animals, tmp_path, tiny_default, names_in
):
    shutil.copytree(animals.folder / "simulated-000", tmp_path, dirs_exist_ok=True)
    (tmp_path / "01.jpg").write_bytes((tmp_path / "01.jpg").read_bytes()[:2000])
    (tmp_path / "t.csv").write_text(
        "path,who\n00.jpg,007\n01.jpg,7\ngone.jpg,7\n02.jpg,\n03.jpg,NA"
    )
    result = cli("enroll", tmp_path / "c.db", tmp_path / "t.csv", "data.columns.identity=who")
    assert names_in(tmp_path / "c.db") == {"00.jpg": "007", "03.jpg": "NA"}
    for told in ("row 3: photo '01.jpg'", "row 4: photo 'gone.jpg'", "1 photos have no name"):
        assert told in result.err


def test_two_boxes_in_one_file_are_two_animals(cli, catalog, animals, tmp_path):
    file = animals.folder / "simulated-006/00.jpg"
    (tmp_path / "t.csv").write_text(f"path,identity,bbox\n{file},A,0 0 99 99\n{file},B,99 99 99 99")
    assert "22 photos of 7 individuals" in cli("enroll", catalog, tmp_path / "t.csv").out


def test_two_models_are_never_mixed(cli, animals, tmp_path, tiny_run, tiny_default):
    file = tmp_path / "c.db"
    assert cli("enroll", file, animals.known).code == 0
    before = file.read_bytes()
    result = cli("enroll", file, animals.folder / "metadata.csv", "--model", tiny_run)
    assert result.code == 2 and "frame reembed" in result.err
    assert file.read_bytes() == before


def test_a_catalogue_needs_neither_its_run_nor_its_photos(
    cli, animals, tmp_path, tiny_run, monkeypatch
):
    monkeypatch.setattr(store.models, "BYTES_PER_PART", 10_000)
    with_files = tmp_path / "files"
    run = shutil.copytree(tiny_run, with_files / "run")
    shutil.copytree(animals.folder / "simulated-000", with_files / "photos/Ada")
    shutil.copytree(animals.folder / "simulated-001", with_files / "photos/Bo")
    cli("enroll", tmp_path / "c.db", with_files / "photos", "--model", run, "--locator=none")
    shutil.rmtree(with_files)
    cli("identify", tmp_path / "c.db", animals.folder / "simulated-001/05.jpg", "--out", tmp_path)
    assert pd.read_csv(tmp_path / "matches.csv")["identity"].tolist() == ["Bo", "Ada"]


def test_embedding_again_keeps_names_and_history(
    cli, asked_catalog, animals, tiny_run, tiny_default, names_in
):
    cli("rename", asked_catalog, "simulated-000", "Ada")
    names, first = names_in(asked_catalog), embeddings_in(asked_catalog)

    assert "Embedded 29 photos" in cli("reembed", asked_catalog).out
    assert cli("enroll", asked_catalog, animals.known, "--model", tiny_run).code == 2
    assert names_in(asked_catalog) == names

    cli("reembed", asked_catalog, "--model", tiny_run)
    distances = np.linalg.norm(embeddings_in(asked_catalog)[:, None] - first, axis=2)
    assert distances.argmin(axis=1).tolist() == list(range(20))
    cli("undo", asked_catalog)
    assert names_in(asked_catalog) == animals.enrolled


def test_a_file_that_is_no_catalogue_of_this_version_is_left_alone(cli, catalog, animals, tmp_path):
    (tmp_path / "notes.txt").write_text("field notes\n" * 50)
    for file, statement in [(catalog, "PRAGMA user_version = 9"), ("x.db", "CREATE TABLE t (x)")]:
        with closing(sqlite3.connect(tmp_path / file)) as connection:
            connection.execute(statement)
    reasons = {catalog: "format 9", "x.db": "not a frame catalogue", "notes.txt": "not a database"}
    for file, reason in reasons.items():
        before = (tmp_path / file).read_bytes()
        result = cli("enroll", tmp_path / file, animals.known)
        assert result.code == 2 and reason in result.err
        assert (tmp_path / file).read_bytes() == before


def test_photos_without_names_make_no_catalogue(cli, animals, tmp_path, tiny_run):
    result = cli("enroll", tmp_path / "c.db", animals.rest, "--model", tiny_run)
    assert result.code == 2 and "has a name" in result.err
    assert not (tmp_path / "c.db").exists()


@pytest.mark.parametrize("column", ["No", "010", "2024-05-01"])
def test_an_option_is_read_as_in_a_recipe_with_no_trained_model(
    cli, animals, tmp_path, tiny_default, names_in, column
):
    (tmp_path / "t.csv").write_text(f"path,{column}\n00.jpg,Ada")
    options = [f"data.columns.identity={column}", f"data.root={animals.folder}/simulated-000"]
    cli("enroll", tmp_path / "c.db", tmp_path / "t.csv", *options)
    assert names_in(tmp_path / "c.db") == {"00.jpg": "Ada"}
