"""Backups, and the old file that an upgrade keeps."""

import multiprocessing
import os
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

import frame
from frame_wildlife.catalog import Catalog, migrations
from frame_wildlife.catalog.store import open_store

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def read(file, query):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(query).fetchall()


def dump(file):
    with closing(sqlite3.connect(file)) as connection:
        return [*connection.iterdump(), connection.execute("PRAGMA user_version").fetchone()]


@pytest.fixture(params=[1, 2])
def old(request, tmp_path):
    """Ada was enrolled, and then renamed in format 1."""
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(
            f"""{migrations.FORMAT_1};
            INSERT INTO photos VALUES ('a', 'a.jpg', 'Eve B', '{{}}'), ('b', 'b.jpg', NULL, '{{}}');
            INSERT INTO actions VALUES (1, '2024', 'enroll x'), (2, '2025', 'rename Ada A Eve B');
            INSERT INTO changes VALUES (1, 'a', NULL), (2, 'a', 'Ada A');
            {";".join(migrations.STEPS[1 : request.param])};
            PRAGMA user_version = {request.param}"""
        )
    return tmp_path / "old.db", tmp_path / f"old.format{request.param}.db"


def test_an_upgrade_keeps_the_old_file_and_says_so_once(old, capsys):
    file, kept = old
    before = dump(file)
    assert Catalog(file).census() == Catalog(file).census() == (1, 1, 1)
    assert dump(kept) == before != dump(file)
    assert capsys.readouterr().err.count(f"is kept as {kept}") == 1
    assert set(file.parent.iterdir()) == {file, kept}


def test_a_rename_of_format_1_is_followed(old, tmp_path):
    (tmp_path / "d.csv").write_text("photo,identity\nb,Ada A")
    Catalog(old[0]).confirm(tmp_path / "d.csv")
    assert Catalog(old[0]).sightings()["identity"].tolist() == ["Eve B", "Eve B"]


def test_the_old_file_takes_the_place_of_no_other(old):
    file, taken = old
    taken.write_text("mine")
    before = dump(file)
    Catalog(file).census()
    assert taken.read_text() == "mine"
    assert dump(taken.with_stem(f"{taken.stem}-2")) == before


def test_no_upgrade_is_made_where_no_copy_can_be_kept(old, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = old[0].read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(frame.FrameError, match=r"not upgraded.*No space"):
        Catalog(old[0]).census()
    assert old[0].read_bytes() == before and list(old[0].parent.iterdir()) == [old[0]]


def forked(job):
    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    return process


@forks
@pytest.mark.parametrize("step", ["os.fsync", "frame_wildlife.catalog.store.Store.reindex"])
def test_an_upgrade_that_is_killed_ends_with_one_whole_copy(old, monkeypatch, step):
    file, kept = old
    before = dump(file)
    with monkeypatch.context() as patched:
        patched.setattr(step, lambda *_: os._exit(9))
        forked(Catalog(file).census).join()
    assert dump(file) == before
    Catalog(file).census()
    assert list(file.parent.glob("old.format*")) == [kept] and dump(kept) == before


@forks
def test_two_commands_that_upgrade_at_once_keep_one_copy(old, monkeypatch):
    file, kept = old
    before, barrier = dump(file), multiprocessing.get_context("fork").Barrier(2)
    seen, format_of = [], migrations.format_of

    def meet(*arguments):
        seen.append(format_of(*arguments))
        if len(seen) == 1:
            barrier.wait(60)
        return seen[-1]

    monkeypatch.setattr(migrations, "format_of", meet)
    processes = [forked(Catalog(file).census) for _ in range(2)]
    assert [process.join() or process.exitcode for process in processes] == [0, 0]
    assert list(file.parent.glob("old.format*")) == [kept] and dump(kept) == before


def test_a_backup_upgrades_nothing(old, cli, tmp_path):
    before = old[0].read_bytes()
    assert cli("backup", old[0], tmp_path / "safe/b.db").code == 0
    assert old[0].read_bytes() == before and not old[1].exists()
    assert dump(tmp_path / "safe/b.db") == dump(old[0])


def test_a_backup_replaces_only_an_unchanged_backup_of_its_own(plant, tmp_path):
    catalog, other = (plant(tmp_path / f"{n}.db", [{"identity": "Ada"}]) for n in "co")
    catalog.backup(backup := tmp_path / "b.db")
    catalog.rename("Ada", "Eve"), catalog.backup(backup)
    assert dump(backup) == dump(catalog.file)

    other.backup(tmp_path / "others.db")
    Catalog(shutil.copy(backup, tmp_path / "worked on.db")).rename("Eve", "Bo")
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "link.db").hardlink_to(catalog.file)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for target in [*before.keys() - {backup}, tmp_path, tmp_path / "c.db-journal"]:
        with pytest.raises(frame.FrameError, match=r"name another file|is a folder"):
            catalog.backup(target)
    with pytest.raises(frame.FrameError, match="no unchanged backup"):  # The wrong way round.
        Catalog(backup).backup(catalog.file)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_backups_during_writes_are_each_one_whole_state(plant, tmp_path):
    catalog = plant(tmp_path / "c.db", [{"identity": "0", "remark": "x" * 500}] * 200)
    writing, done = threading.Semaphore(0), threading.Event()

    def write():
        with open_store(catalog.file) as store:
            store.value("PRAGMA cache_size = 0")  # A transaction reaches the file when half done.
            while not done.wait(0.02):
                with store.transaction():
                    store.name(dict.fromkeys(store.identities(), str(store.revision())), "all")
                    writing.release()

    (writer := threading.Thread(target=write)).start()
    states = set()
    try:
        for _ in range(8):
            while writing.acquire(blocking=False):
                pass
            assert writing.acquire(timeout=60)
            catalog.backup(backup := tmp_path / "b.db")
            assert read(backup, "PRAGMA integrity_check") == [("ok",)]
            [(actions,)] = read(backup, "SELECT count(*) FROM actions")
            assert read(backup, "SELECT DISTINCT identity FROM photos") == [(str(actions - 1),)]
            states.add(actions)
    finally:
        done.set(), writer.join()
    assert len(states) > 1


def test_a_restored_backup_with_another_history_has_another_stamp(plant, tmp_path):
    catalog = plant(tmp_path / "c.db", [{"identity": "Ada"}])
    catalog.backup(backup := tmp_path / "b.db")
    catalog.rename("Ada", "Eve"), Catalog(backup).rename("Ada", "Bo")
    with open_store(catalog.file) as one, open_store(backup) as other:
        assert one.revision() == other.revision() and one.stamp() != other.stamp()
