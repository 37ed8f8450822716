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

from frame.cli import main

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
WRITES = ("INSERT", "UPDATE", "DELETE", "COMMIT")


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
        if statement.startswith(WRITES) and next(writes) == before_write:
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
    for write in itertools.count():
        file = shutil.copy(original, tmp_path / f"{write}.db")
        if not was_killed([command, file, tmp_path / "t.csv"], write):
            break
        assert names_in(file) == animals.enrolled
        assert_whole(file)
    assert write > 5
    for stopped in (write // 2, write - 1):
        assert cli(command, tmp_path / f"{stopped}.db", tmp_path / "t.csv").code == 0
        assert names_in(tmp_path / f"{stopped}.db") == animals.enrolled | added


def test_a_kill_while_the_catalogue_is_made_leaves_one_that_can_be_filled(
    cli, animals, tiny_run, tmp_path, names_in
):
    for write in (0, 5):  # Before the tables are committed, and among the model's files.
        arguments = ["enroll", tmp_path / f"{write}.db", animals.known, "--model", tiny_run]
        assert was_killed(arguments, write)
        assert cli(*arguments).code == 0
        assert names_in(tmp_path / f"{write}.db") == animals.enrolled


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


def test_two_enrolments_at_once_make_one_catalogue(animals, tiny_run, tmp_path, names_in):
    names = list(animals.truth.items())
    first = table_of(dict(names[:30]), tmp_path / "a.csv", animals)
    second = table_of(dict(names[12:]), tmp_path / "b.csv", animals)
    file = tmp_path / "c.db"
    run_together(*(["enroll", file, tmp_path / t, "--model", tiny_run] for t in ("a.csv", "b.csv")))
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
