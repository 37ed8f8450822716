"""The main jobs on Windows, in folders with spaces and accents. `make test-windows` runs them."""

import sys
import time

import pandas as pd
import pytest

from frame_wildlife.catalog import Catalog
from frame_wildlife.review import Studies
from frame_wildlife.review.app import make_app
from frame_wildlife.simulation import write_cards

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="`make test-windows` runs these")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("windows") / "Mañana y Zoë" / "camera cards"


def test_a_study_goes_from_a_trained_model_and_cards_to_its_files(cli, folder):
    def run(*arguments):
        done = cli(*arguments)
        assert done.code == 0, done.err
        return done.out

    truth = write_cards(folder, population=4, days=6, rate=0.5, empty=1)
    seen = truth[truth["identity"] != ""]
    listed = seen.assign(path=seen["path"].str.replace("/", "\\"), date=seen["time"])
    listed = listed.drop(columns="time").replace({"simulated-000": "Zoë"})
    listed.to_csv(folder / "cards" / "names.csv", index=False)
    model, catalog = folder / "my model", folder / "étude.db"
    (folder / "quick.yaml").write_text("locator: none\nclues: {look: cosine}")

    run("run", "baselines/vit", "--profile", "smoke", "observers=null", "--out", model)
    named = folder / "cards" / "names.csv"
    run("enroll", catalog, named, "--model", model, "--recipe", folder / "quick.yaml")
    run("identify", catalog, folder / "cards" / "Alder", "--out", folder / "matches")
    matches = pd.read_csv(folder / "matches" / "matches.csv").query("rank == 1").set_index("path")
    alder = listed[listed["station"] == "Alder"]
    paths = alder["path"].str.removeprefix("Alder\\").str.replace("\\", "/")
    assert matches["identity"][paths].tolist() == alder["identity"].tolist()

    assert "Crag" in run("stations", catalog, folder / "stations.csv")
    assert f"{seen['identity'].nunique()} individuals were seen on 6" in run("abundance", catalog)
    run("sightings", catalog, "--history", "day", "--format", "secr", "--out", folder / "für secr")
    assert "Crag 500000.0 9861000.0 110011\n" in (folder / "für secr" / "traps.txt").read_text()
    run("backup", catalog, folder / "copy.db")
    assert "Zoë" in set(Catalog(folder / "copy.db").sightings()["identity"])


def test_the_app_adds_a_card_in_a_process_that_it_can_stop(folder):
    client = make_app(Studies(folder)).test_client()
    assert "C:" in [each["name"] for each in client.get("/folders").json["places"]]
    assert client.post("/studies", json={"file": str(folder / "étude.db")}).status_code == 200
    own = {"catalog": client.get("/cards").json["catalog"]}
    job = {"kind": "add", "folder": str(folder / "cards" / "Dell")}
    client.post("/work", json=own | {"job": job})
    assert client.post("/work/stop", json=own).json["state"] == "stopped"
    status = client.post("/work", json=own | {"job": job}).json
    while status["state"] == "running":
        time.sleep(0.5)
        status = client.get("/work").json
    assert status["state"] == "done", status
    frames = client.get("/sheets/frames").json["frames"]
    dell = [photo for photo, _, _, station, *_ in frames if station == "Dell"]
    assert len(dell) == len(list((folder / "cards" / "Dell").rglob("*.JPG")))
    assert client.get(f"/photos/{dell[0]}/frame").json["fault"] == ""
