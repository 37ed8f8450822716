"""No file that is made to be passed on holds a planted position, or a planted folder's name."""

import json
import shutil
import socket
import tarfile
from contextlib import chdir
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import timm
import yaml
from mapping import test_hidden_sites as hidden_sites
from matplotlib.text import Text
from PIL import Image
from released import later, uses
from reports.leaks import leaks
from safetensors.torch import load_file, save_file

import frame
import frame_wildlife
from frame_plugins.datasets.simulated import animals, niche
from frame_plugins.datasets.simulated.study import camera_exif
from frame_wildlife.exporting import write_onnx
from frame_wildlife.reports import draw_attention, write_report
from frame_wildlife.reports.pages import data_uri

SECRET = "kuduvalley"
POSITION = (-63.03769, 132.96342)
MODEL_FILES = ("recipe.yaml", "model.json", "model.safetensors")
RUN_FILES = (*MODEL_FILES, "report.html", "model_card.md")
QUICK = ["train.epochs=1", "observers.report.untrained=false", "observers.report.examples=2"]
PLUGIN = """
import json, frame

def nest():
    def observe(event):
        if event.name == "started":
            frame.note(f"Loaded {__file__}, for the nest at {POSITION[0]}, {POSITION[1]}")
        if event.name == "finished":
            nests = "nest,lat,decimalLongitude\\nfirst,%s,%s\\n" % POSITION
            frame.write_text(event.folder / "nests.csv", nests)
            section = {"title": "Nests", "text": __file__, "tables": [{"file": "nests.csv"}]}
            frame.write_text(event.folder / "sections/nests.json", json.dumps(section))
            frame.write_text(event.folder / "sections/broken.json", '{"title": "", "tables":'
                             ' [{"file": "absent.csv"}]}')
    return observe

def frame_observers():
    return {"nest": nest}
"""


def plant_photos(folder):
    """The position is in the table, the EXIF and the comment, and each path is absolute."""
    animals.write_animals(folder, individuals=6, photos=3)
    table = pd.read_csv(folder / "metadata.csv")
    for number, path in enumerate(table["path"]):
        exif = camera_exif(datetime(2024, 1, 1 + number), POSITION, "1")
        photo = Image.open(folder / path).resize((128, 128))
        photo.save(folder / path, exif=exif, comment=f"{SECRET} {POSITION}")
    table["path"] = [str(folder / path) for path in table["path"]]
    table["latitude"], table["longitude"] = POSITION
    gone = table[:2].assign(path=["gone.jpg", f"/media/Smith, Anna/{SECRET} card/gone.jpg"])
    pd.concat([table, gone]).to_csv(folder / "metadata.csv", index=False)
    table.to_csv(folder / "second.csv", index=False)
    (folder.parent / "new").mkdir(exist_ok=True)
    table[2::3].drop(columns="identity").to_csv(folder.parent / "new/new.csv", index=False)
    table.drop(table.index[2::3]).to_csv(folder.parent / "new/known.csv", index=False)


def plant_records(folder):
    """The position is the last to the north and east, and is also in rows that are refused."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(niche, "NORTH", -63.0)
        patch.setattr(niche, "WEST", 131.0)
        niche.write_niche(folder, records=270, side=24)
    (folder / "survey.csv").unlink()
    records = pd.read_csv(folder / "records.csv").query("latitude < -63.2 and longitude < 132.8")
    north, east = POSITION
    rows = [*[POSITION] * 3, (east, north), (north, 140.5), (f"{-north} S?", f"{east} E?")]
    planted = pd.DataFrame(rows, columns=["latitude", "longitude"])
    planted["species"] = records["species"].iat[0]
    pd.concat([planted, records]).to_csv(folder / "records.csv", index=False)


def plant_weights(folder):
    """As a file, and as a folder that timm has saved."""
    folder.mkdir()
    save_file(timm.create_model("test_vit").state_dict(), folder / "model.safetensors")
    config = {"architecture": "test_vit", "pretrained_cfg": {"input_size": [3, 32, 32]}}
    (folder / "config.json").write_text(json.dumps(config))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    home = tmp_path_factory.mktemp("home") / f"O'Neil, Anna ({SECRET})"
    photos, records, weights = (home / f"{name} {SECRET}" for name in ("photos", "land", "weights"))
    plant_photos(photos)
    plant_records(records)
    plant_weights(weights)
    (plugin := home / "nests.py").write_text(f"POSITION = {POSITION}\n{PLUGIN}")
    given, out = {"profile": "smoke", "plugins": [plugin]}, Path(f"{SECRET}-runs")
    backbone = {"name": "test_vit", "file": str(weights / "model.safetensors")}
    observers = {"report": None, "nest": "nest"}
    on_photos = {"model.backbone": backbone, "data.size": 32, "train.epochs": 1}
    nested = {"extends": "baselines/vit", "observers": observers}
    with chdir(home):
        reported = on_photos | {"observers.report": {"use": "report", "examples": 2}}
        first = frame.run(nested, reported, data=photos, out=out / "first", **given)
        saved = {"name": str(weights), "weights": "pretrained"}
        continued = [*QUICK, f"model.backbone={json.dumps(saved)}", f"init={out}/first"]
        second = frame.run("baselines/vit", continued, data=photos, out=out / SECRET, **given)
        layers = [*QUICK, f"data.rasters={json.dumps(str(records))}"]
        species = [
            frame.run(recipe, layers, data=records, out=out / Path(recipe).name, **given)
            for recipe in ("suitability", "baselines/context_only")
        ]
        runs = [frame.load(run.folder.absolute(), plugins=[plugin]) for run in (first, second)]
        runs += [frame.load(run.folder.absolute()) for run in species]
    return SimpleNamespace(
        home=home, photos=photos, records=records, weights=weights, plugin=plugin, runs=runs
    )


def assert_clean(*files, words=()):
    words = [SECRET, "O'Neil", "Smith, Anna", *words]
    # A computer with a short name, such as `ci`, would be found by chance.
    words += [name for name in (socket.gethostname(), str(Path.home())) if len(name) > 9]
    found = {str(file): leaks(Path(file), words, POSITION) for file in files}
    assert files and not any(found.values()), {file: each for file, each in found.items() if each}


def test_the_search_finds_what_the_users_own_files_keep(planted, tmp_path):
    first, _, suitability, _ = planted.runs
    for file in (first.folder / "split.csv", suitability.folder / "skipped.csv"):
        assert -POSITION[0] in leaks(file, [], POSITION)
    assert leaks(first.folder / "paths.json", [SECRET], POSITION) == [SECRET]
    photo = next(planted.photos.rglob("*.jpg")).read_bytes()
    (page := tmp_path / "page.html").write_text(data_uri(photo, "jpeg") + " 132,96")
    assert {"EXIF", SECRET, -POSITION[0], 132.96} <= set(leaks(page, [SECRET], POSITION))


def test_reports_cards_and_trained_models_hold_neither(planted, read_page):
    assert_clean(*(run.folder / name for run in planted.runs for name in RUN_FILES))
    assert_clean(*(planted.runs[2].folder / name for name in ("odmap.md", "species.csv")))
    first, _, suitability, _ = (read_page(run.folder).text for run in planted.runs)
    assert "photo 'gone.jpg' not found" in first and "Loaded nests.py" in first
    assert "Nests" in first and "no section from broken.json" in first
    assert "records.csv, row 5: latitude […] and longitude […] look swapped" in suitability


@pytest.mark.parametrize("recipe", ["suitability", "baselines/context_only"])
def test_a_study_area_of_two_kilometres_is_not_given_away_by_its_mean(recipe, smoke, tmp_path):
    rng = np.random.default_rng(0)
    sites = POSITION + rng.uniform(-0.01, 0.01, (200, 2))
    table = pd.DataFrame(sites, columns=["latitude", "longitude"])
    table = table.assign(rainfall=rng.normal(900, 50, 200), species=["a", "b"] * 100)
    table.to_csv(data := tmp_path / "plot.csv", index=False)
    run = smoke(recipe, *QUICK, data=data)
    assert_clean(*(run.folder / name for name in RUN_FILES))


def test_no_site_is_read_back_from_the_weights(tmp_path):
    run = hidden_sites.train("suitability", hidden_sites.records(), tmp_path)
    hidden_sites.test_no_kernel_centre_is_a_site_by_position_or_by_environment(lambda _: run)
    hidden_sites.test_no_stored_number_is_a_sites_own_value("suitability", lambda _: run)


def test_a_studys_report_and_tables_hold_neither(planted):
    other = shutil.copytree(planted.weights, planted.home / "other" / SECRET)
    files = [str(folder / "model.safetensors") for folder in (planted.weights, other)]
    study = {
        "recipe": "baselines/vit",
        "overrides": {"model.backbone.name": "test_vit", "data.size": 32, "train.epochs": 0},
        "grid": {"model.backbone.file": [*files, str(planted.home / "absent.safetensors")]},
    }
    (file := planted.home / "study.yaml").write_text(yaml.safe_dump(study))
    overrides = [*QUICK[1:], f"data.root=photos {SECRET}"]
    with chdir(planted.home):
        out = Path(f"{SECRET}-study").absolute()
        frame_wildlife.sweep(file, overrides, data=planted.photos, profile="smoke", out=out)
    assert list(pd.read_csv(out / "results.csv")["status"]) == ["finished", "finished", "failed"]
    assert_clean(*(out / name for name in ("report.html", "table.md", "table.tex")))
    assert_clean(*(file for name in RUN_FILES for file in out.glob(f"runs/*/*/{name}")))
    assert (out / "table.md").read_text().count("| model.backbone.file=model.safetensors (") == 3


def test_a_picture_of_attention_holds_neither(planted, tmp_path, monkeypatch):
    drawn, draw = [], Text.draw
    monkeypatch.setattr(Text, "draw", lambda s, to: (drawn.append(s.get_text()), draw(s, to))[1])
    draw_attention(*planted.runs[:2], out=tmp_path / "attention.png", count=2)
    (tmp_path / "drawn.txt").write_text("\n".join(drawn))
    assert_clean(tmp_path / "attention.png", tmp_path / "drawn.txt")
    assert {"vit (1)", "vit (2)", "00.jpg", "01.jpg", "02.jpg"} & set(drawn) > {
        "vit (1)",
        "vit (2)",
    }


@pytest.mark.parametrize("number", [1, 2, 3], ids=["individuals", "suitability", "species"])
def test_an_onnx_file_holds_neither(planted, number, tmp_path):
    write_onnx(planted.runs[number], tmp_path / "model.onnx")
    assert_clean(*tmp_path.iterdir(), words=[str(Path(frame.__file__).parents[1])])


def test_the_review_pages_hold_neither(planted, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    home, model = planted.home, planted.runs[1]
    with frame_wildlife.Catalog(home / "animals.db", model, locator="none") as catalog:
        catalog.group(home / "new/new.csv", out=home / "groups", matcher="none")
        catalog.enroll(home / "new/known.csv")
        catalog.identify(home / "new/new.csv", out=home / "matches", matcher="none")
        assert float(catalog.sightings()["latitude"].iat[0]) == POSITION[0]
    assert_clean(home / "groups/review.html", home / "matches/review.html")


def passed_on(run, folder):
    folder.mkdir()
    for name in MODEL_FILES:
        shutil.copy(run.folder / name, folder)
    return folder


def test_the_models_files_alone_embed_and_predict_on_another_computer(planted, tmp_path, cli):
    photos = [Image.open(file).copy() for file in sorted(planted.photos.rglob("*.jpg"))[:3]]
    land = shutil.copytree(planted.records, tmp_path / "land")

    def answers(runs):
        embedded = [run.embed(photos)["embedding"] for run in runs[:2]]
        return embedded + [run.predict(land)["probability"].to_numpy() for run in runs[2:]]

    expected = answers(planted.runs)
    folders = [passed_on(run, tmp_path / str(at)) for at, run in enumerate(planted.runs)]
    away = planted.home.rename(planted.home.with_name("away"))
    try:
        for got, wanted in zip(answers([*map(frame.load, folders)]), expected, strict=True):
            np.testing.assert_array_equal(got, wanted)
        assert "say where the data is now with --data" in cli("eval", folders[0]).err
        assert cli("eval", folders[3], "--data", land).code == 0
    finally:
        away.rename(planted.home)


def test_the_owner_scores_repeats_and_resumes_a_run_without_naming_its_paths(
    planted, tmp_path, cli
):
    run = planted.runs[1]
    assert run.recipe["data"]["path"] == run.paths["data.path"] == str(planted.photos)
    assert run.recipe["init"] == str(planted.runs[0].folder)
    assert run.evaluate() == run.metrics
    assert frame.run_changes(run.folder, run.recipe, run.open(None, purpose="train")) == []
    again = cli("run", run.folder / "recipe.yaml", "--out", tmp_path / "again")
    assert again.code == 0, again.err
    assert frame.load(tmp_path / "again").recipe == run.recipe
    for name in MODEL_FILES:
        assert (tmp_path / "again" / name).read_bytes() == (run.folder / name).read_bytes()
    resumed = cli("run", run.folder / "recipe.yaml", "--out", run.folder, "--resume")
    assert "already finished" in resumed.err
    other = ["model.backbone.file=other.safetensors", "--out", run.folder, "--resume"]
    assert "the recipe has changed" in cli("run", run.folder / "recipe.yaml", *other).err
    keys = frame_wildlife.compare(planted.runs[0].folder, run.folder).keys
    assert keys.loc["init"].iat[1] == run.recipe["init"]


def test_a_damaged_list_of_paths_is_named(planted, tmp_path):
    folder = passed_on(planted.runs[1], tmp_path / "run")
    for text in ("{", "[]", '{"init": 1}'):
        (folder / "paths.json").write_text(text)
        with pytest.raises(frame.FrameError, match=r"paths\.json is damaged"):
            frame.load(folder)


@pytest.mark.parametrize(
    ("archive", "data"),
    [(uses.ARCHIVE, "photos"), (later.ARCHIVE, "photos"), (later.ARCHIVE, "niche")],
    ids=["5b7bea7", "6500796", "6500796 suitability"],
)
def test_a_run_of_format_1_is_reported_without_its_paths(archive, data, tmp_path, monkeypatch):
    with tarfile.open(archive) as packed:
        packed.extractall(home := tmp_path / SECRET, filter="data")
    monkeypatch.chdir(home)
    run = frame.load(f"runs/{data}", plugins=uses.PLUGINS)
    stored = {name: (run.folder / name).read_bytes() for name in MODEL_FILES}
    old = Path(run.paths["data.path"]).parent.name
    assert old.encode() in stored["recipe.yaml"] and b'"format": 1,' in stored["model.json"]
    layers = ["data.rasters=niche"] * (data == "niche")
    write_report(run, run.open(data, layers, "evaluate"), examples=1, untrained=False)
    assert_clean(run.folder / "report.html", run.folder / "model_card.md", words=[old, "runs/"])
    assert stored == {name: (run.folder / name).read_bytes() for name in MODEL_FILES}


def test_no_epochs_from_a_run_of_format_1_give_its_weights_in_format_2(tmp_path, monkeypatch):
    with tarfile.open(later.ARCHIVE) as packed:
        packed.extractall(home := tmp_path / SECRET, filter="data")
    monkeypatch.chdir(home)
    overrides = ["init=runs/photos", "train.epochs=0", "observers=null"]
    frame.run("runs/photos/recipe.yaml", overrides, data="photos", out="new", plugins=uses.PLUGINS)
    assert_clean(*(Path("new", name) for name in MODEL_FILES), words=[later.HOME.name])
    old, new = (load_file(Path(each, "model.safetensors")) for each in ("runs/photos", "new"))
    assert old.keys() == new.keys() and all(old[key].equal(new[key]) for key in old)
    assert json.loads(Path("new/model.json").read_text())["format"] == 2
