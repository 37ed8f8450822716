"""Commands in forked processes, killed before a chosen SQL statement or run side by side."""

import itertools
import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
import torch

import frame
from frame.cli import main
from frame_wildlife.catalog import Catalog
from frame_wildlife.catalog.migrations import FORMAT_1

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
WRITES = ("INSERT", "UPDATE", "DELETE", "COMMIT", "ALTER", "DROP")


def start(arguments, on_statement):
    def command():
        connect = sqlite3.connect

        def traced(*args, **options):
            connection = connect(*args, **options)
            # With no cache, a transaction that is half done has already reached the file.
            connection.execute("PRAGMA cache_size = 0")
            connection.set_trace_callback(on_statement)
            return connection

        sqlite3.connect = traced
        torch.set_num_threads(1)  # A thread pool does not survive a fork,
        torch.cuda.is_available = lambda: False  # and nor does CUDA.
        main([str(each) for each in arguments])

    process = multiprocessing.get_context("fork").Process(target=command)
    process.start()
    return process


def was_killed(arguments, before_write):
    writes = itertools.count()

    def kill(statement):
        if statement.lstrip().startswith(WRITES) and next(writes) == before_write:
            os.kill(os.getpid(), signal.SIGKILL)

    process = start(arguments, kill)
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def assert_whole(file):
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = ("photos", "pictures", "embeddings")
        assert (
            len({connection.execute(f"SELECT count(*) FROM {t}").fetchone() for t in tables}) == 1
        )


def table_of(names, file, animals):
    names = {str(animals.folder / path): name for path, name in names.items()}
    pd.DataFrame(names.items(), columns=["path", "identity"]).to_csv(file, index=False)
    return names


@pytest.mark.parametrize("command", ["enroll", "confirm"])
def test_a_kill_before_any_write_loses_nothing(
    command, cli, catalog, asked_catalog, animals, tmp_path, names_in
):
    decided = {"simulated-005/00.jpg": "Ada"}
    if command == "confirm":  # It starts in no time, so it can afford more writes.
        decided |= {"simulated-005/01.jpg": "Ada", "simulated-006/00.jpg": "Bo"}
    absolute = table_of(decided, tmp_path / "t.csv", animals)
    original, added = (catalog, absolute) if command == "enroll" else (asked_catalog, decided)
    left = []
    for write in itertools.count():
        file = shutil.copy(original, tmp_path / f"{write}.db")
        if not was_killed([command, file, tmp_path / "t.csv"], write):
            break
        left.append(names_in(file))
        assert_whole(file)
    # The names are committed at once. The search is brought up to date after that.
    early = left.count(animals.enrolled)
    assert early > 5
    assert left == [animals.enrolled] * early + [animals.enrolled | added] * (write - early)
    for stopped in (early // 2, early - 1, write - 1):
        assert cli(command, tmp_path / f"{stopped}.db", tmp_path / "t.csv").code == 0
        assert names_in(tmp_path / f"{stopped}.db") == animals.enrolled | added


def test_a_kill_while_the_catalogue_is_made_leaves_one_that_can_be_filled(
    cli, animals, tiny_run, cheap, tmp_path, names_in
):
    for write in (0, 5):  # Before the tables are committed, and among the model's files.
        arguments = ["enroll", tmp_path / f"{write}.db", animals.known, "--model", tiny_run]
        arguments += ["--recipe", cheap]
        assert was_killed(arguments, write)
        assert cli(*arguments).code == 0
        assert names_in(tmp_path / f"{write}.db") == animals.enrolled


@pytest.fixture
def format_1(tmp_path):
    """Ada was enrolled and then renamed Eve, and a second photo waits."""
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(
            f"""{FORMAT_1}; PRAGMA user_version = 1;
            INSERT INTO photos VALUES
                ('a', 'a.jpg', 'Eve', '{{"date": "2023-05-01"}}'), ('b', 'b.jpg', NULL, '{{}}');
            INSERT INTO actions VALUES (1, '2024', 'enroll x'), (2, '2025', 'rename Ada Eve');
            INSERT INTO changes VALUES (1, 'a', NULL), (2, 'a', 'Ada')"""
        )
    return tmp_path / "old.db"


def dump(file):
    with closing(sqlite3.connect(file)) as connection:
        return list(connection.iterdump())


def test_a_kill_while_an_old_format_is_brought_up_to_date_loses_nothing(format_1, tmp_path):
    before = dump(format_1)
    for write in itertools.count(0, 2):
        if not was_killed(["sightings", format_1, "--out", tmp_path / "s.csv"], write):
            break
        assert dump(format_1) == before
    assert write > 10 and dump(format_1) != before

    catalog = Catalog(format_1)
    assert catalog.census() == (1, 1, 1)
    assert catalog.undo()[1:] == ("2025", "rename Ada Eve", 1)
    assert catalog.sightings().values.tolist() == [["a.jpg", "Ada", "a", "2023-05-01"]]
    assert catalog.undo().summary == "enroll x" and catalog.census() == (0, 0, 2)


def test_an_old_catalogue_that_may_not_be_changed_is_still_read(format_1, monkeypatch):
    before = format_1.read_bytes()
    monkeypatch.setattr(os, "access", lambda *_: False)  # The superuser ignores a file's mode.
    assert Catalog(format_1).sightings()["identity"].tolist() == ["Eve"]
    with pytest.raises(frame.FrameError, match="readonly"):
        Catalog(format_1).undo()
    assert format_1.read_bytes() == before


def run_together(*commands):
    """Each waits for the others before it first takes the lock, so that they contend."""
    barrier = multiprocessing.get_context("fork").Barrier(len(commands))
    transactions = itertools.count()

    def meet(statement):
        if statement == "BEGIN IMMEDIATE" and next(transactions) == 0:
            barrier.wait(60)

    processes = [start(each, meet) for each in commands]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * len(commands)


def test_two_enrolments_at_once_make_one_catalogue(animals, tiny_run, cheap, tmp_path, names_in):
    names = list(animals.truth.items())
    first = table_of(dict(names[:30]), tmp_path / "a.csv", animals)
    second = table_of(dict(names[12:]), tmp_path / "b.csv", animals)
    file = tmp_path / "c.db"
    options = ["--model", tiny_run, "--recipe", cheap]
    run_together(*(["enroll", file, tmp_path / t, *options] for t in ("a.csv", "b.csv")))
    assert names_in(file) == first | second
    assert_whole(file)


def test_two_confirmations_at_once_are_applied_in_turn(
    cli, asked_catalog, animals, tmp_path, names_in
):
    paths = pd.read_csv(animals.rest)["path"]
    for name in ("Ada", "Bo"):
        table_of(dict.fromkeys(paths, name), tmp_path / f"{name}.csv", animals)
    run_together(*(["confirm", asked_catalog, tmp_path / f"{n}.csv"] for n in ("Ada", "Bo")))
    later = {names_in(asked_catalog)[path] for path in paths}
    cli("undo", asked_catalog)
    earlier = {names_in(asked_catalog)[path] for path in paths}
    assert sorted([*earlier, *later]) == ["Ada", "Bo"]
