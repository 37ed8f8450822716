import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

import frame
from frame_plugins.catalog.enrolment import enroll
from frame_plugins.catalog.identification import Settings, identify
from frame_plugins.catalog.store import open_catalog
from frame_plugins.datasets.simulated.animals import write_animals


@pytest.fixture(scope="session")
def animals(tmp_path_factory):
    """Seven animals. `known.csv` lists four photos each of five, and `rest.csv` some others."""
    folder = tmp_path_factory.mktemp("animals")
    write_animals(folder, individuals=7, photos=6)
    table = pd.read_csv(folder / "metadata.csv")
    shot, enrolled = table.groupby("identity").cumcount(), table["identity"] < "simulated-005"
    known = table[enrolled & (shot < 4)]
    rest = table[(enrolled & (shot == 4)) | (~enrolled & (shot < 2))]
    known.to_csv(folder / "known.csv", index=False)
    rest[["path"]].to_csv(folder / "rest.csv", index=False)
    return SimpleNamespace(
        folder=folder,
        known=folder / "known.csv",
        rest=folder / "rest.csv",
        truth=dict(zip(table["path"], table["identity"], strict=True)),
        enrolled=dict(zip(known["path"], known["identity"], strict=True)),
    )


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "tiny"
    frame.run("adafreq", ["train.epochs=1", "observers=null"], profile="smoke", out=folder)
    return folder


@pytest.fixture(scope="session")
def enrolled_once(tmp_path_factory, animals, tiny_run):
    file = tmp_path_factory.mktemp("enrolled") / "animals.db"
    enroll(file, animals.known, tiny_run, (), ())
    return file


@pytest.fixture(scope="session")
def identified_once(tmp_path_factory, animals, enrolled_once):
    out = tmp_path_factory.mktemp("identified")
    file = shutil.copy(enrolled_once, out / "animals.db")
    identify(file, animals.rest, out, Settings("sift", 0.05, 50, 5), (), ())
    return out


@pytest.fixture
def catalog(tmp_path, enrolled_once):
    """A catalogue of `known.csv`, for the test to change."""
    return shutil.copy(enrolled_once, tmp_path / "animals.db")


@pytest.fixture
def asked_catalog(tmp_path, identified_once):
    """The same, after `rest.csv` has been identified."""
    return shutil.copy(identified_once / "animals.db", tmp_path / "asked.db")


@pytest.fixture
def names_in():
    def read(file):
        with open_catalog(file) as opened:
            return {each.path: each.identity for each in opened.sightings()}

    return read
