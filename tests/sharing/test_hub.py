"""Publishing a run and fetching it, against a stand-in for the hub."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from stand_in_hub import serving

import frame
from frame_plugins.datasets.simulated.animals import write_animals
from frame_wildlife.sharing import publish, without_secrets

FILES = {"README.md", "metrics.json", "model.json", "model.safetensors", "recipe.yaml"}
ID = "hf-hub:lab/coats"
SMALL = ["train.epochs=1", "data.size=32", "model.backbone.blocks=1"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A run that knows where its photos lie, on disk and on the ground."""
    home = tmp_path_factory.mktemp("secret-valley")
    write_animals(home / "photos", individuals=6, photos=3)
    lines = (home / "photos" / "metadata.csv").read_text().splitlines()
    rows = [f"{line},-2.33417,34.83291,cam_-2.33417_34.83291" for line in lines[1:]]
    header = f"{lines[0]},latitude,longitude,camera"
    (home / "photos" / "metadata.csv").write_text("\n".join([header, *rows]))
    settings = [*SMALL, "model.late_fusion=add", "name=den at -2.33417, 34.83291"]
    settings += [f"observers.report.title={home}/notes/a", "observers.report.examples=0"]
    frame.run("baselines/vit", settings, data=home / "photos", profile="smoke", out=home / "run")
    return home


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(tmp_path / "cache") as hub:
        yield hub


def test_what_is_listed_is_what_is_sent_and_holds_no_path_or_position(hub, home, cli):
    listed = cli("publish", home / "run", "lab/coats", "--dry-run")
    assert listed.code == 0 and not hub.requests
    sent = cli("publish", home / "run", "lab/coats")
    assert sent.code == 0, sent.err
    assert hub.files("lab/coats").keys() == FILES and hub.private["lab/coats"]
    for name, content in hub.files("lab/coats").items():
        line = f"{name} {len(content):,} bytes"
        assert all(line in " ".join(each.out.split()) for each in (listed, sent))
        for secret in ("secret-valley", home.parent.name, "2.334", "34.832"):
            assert secret.encode() not in content, (name, secret)


def test_an_id_does_wherever_a_run_folder_does(hub, home, cli):
    publish(home / "run", "lab/coats")
    own, photos = frame.load(home / "run"), home / "photos"
    assert cli("embed", ID, photos, "--out", "e.npz").code == 0
    np.testing.assert_array_equal(np.load("e.npz")["embedding"], own.embed(photos)["embedding"])
    assert frame.load(ID).evaluate(photos) == own.metrics
    settings = [*SMALL, "model.late_fusion=add", "train.epochs=0", "observers=null", f"init={ID}"]
    again = frame.run("baselines/vit", settings, data=photos, profile="smoke", out="again")
    torch.testing.assert_close(again.model.state_dict(), own.model.state_dict(), rtol=0, atol=0)
    compared = cli("compare", home / "run", ID)
    assert compared.code == 0 and ID in compared.out and "+0.0000" in compared.out, compared.err
    for command in (
        ("attention", ID, "--data", photos, "--count", 1, "--out", "a.png"),
        ("enroll", "c.db", photos, "--model", ID, "--locator", "none"),
    ):
        assert (result := cli(*command)).code == 0, result.err
    lacking = cli("eval", ID)
    assert lacking.code == 2 and "--data" in lacking.err


def test_a_revision_stays_as_it_was_and_the_cache_serves_with_no_hub(hub, home, monkeypatch):
    first = publish(home / "run", "lab/coats")
    hub.put("lab/coats", {"metrics.json": b'{"test": {"mAP": 0.25}}'})
    assert frame.load(ID).metrics == {"test": {"mAP": 0.25}} != frame.load(first).metrics
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    hub.requests.clear()
    assert frame.load(ID).metrics == {"test": {"mAP": 0.25}} and not hub.requests


def test_code_beside_a_model_is_not_fetched_and_its_recipe_can_name_none(hub, home):
    publish(home / "run", "lab/coats")
    hub.put("lab/coats", {"mine.py": b"open('ran', 'w')", "paths.json": b"{}"})
    assert {file.name for file in frame.load(ID).folder.iterdir()} == FILES - {"README.md"}
    recipe = yaml.safe_load(hub.files("lab/coats")["recipe.yaml"])
    source = {
        "source": "hf-hub:a/b",
        "mean": [0],
        "std": [1],
        "size": 32,
        "architecture": "test_vit",
    }
    loading = {"name": "hf-hub:a/b", "repository": source | {"arguments": {"checkpoint_path": "x"}}}
    for change, message in (
        ({"selector": {"use": "mine:Selector"}}, "no selector 'mine:Selector'"),
        (
            {"backbone": {"use": "timm", **loading}},
            "'checkpoint_path' is no part of an architecture",
        ),
    ):
        changed = yaml.safe_dump(recipe | {"model": recipe["model"] | change})
        hub.put("lab/coats", {"recipe.yaml": changed.encode()})
        with pytest.raises(frame.FrameError, match=message):
            frame.load(ID)
    assert not Path("ran").exists() and not any("mine.py" in each for each in hub.requests)


def test_nothing_is_made_public_or_replaced_unasked(hub, home, cli):
    hub.put("lab/open", {})
    hub.put("lab/other", {"model.safetensors": b"theirs"}, private=True)
    for name, flag in (("lab/open", "--public"), ("lab/other", "--replace")):
        before = hub.files(name)
        refused = cli("publish", home / "run", name)
        assert (refused.code, flag in refused.err, hub.files(name)) == (2, True, before)
        assert cli("publish", home / "run", name, flag).code == 0
    assert cli("publish", home / "run", "lab/other", "--public").code == 0
    assert not hub.private["lab/other"]


def test_mistakes_are_named(hub, home, cli, monkeypatch):
    hub.put("lab/backbone", {"config.json": b"{}"})
    for command, message in (
        (("eval", "lab/coats"), "is written hf-hub:lab/coats"),
        (("eval", "hf-hub:lab/absent"), "the hub answers 404"),
        (("eval", "hf-hub:lab/backbone"), "no model that frame has published"),
        (("eval", "hf-hub:../up"), "write OWNER/NAME"),
        (("publish", home / "run", "coats"), "write OWNER/NAME"),
        (("publish", home / "photos", "lab/coats"), "is not a run folder"),
    ):
        assert ((result := cli(*command)).code, message in result.err) == (2, True), result.err
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    assert "hf auth login" in cli("publish", home / "run", "lab/coats").err


def test_a_run_that_holds_exact_sites_or_paths_is_refused(hub, home):
    def species(out, *settings):
        settings = ["observers=null", "train.epochs=1", *settings]
        return frame.run("baselines/context_only", settings, profile="smoke", out=out)

    exact = species("exact", "data.position_km=0")
    for run in (exact, species("child", "init=exact")):
        with pytest.raises(frame.FrameError, match="exact learnt from positions finer than 10 km"):
            publish(run, "lab/oaks")
    card = Path(shutil.copytree(home / "run", "old"), "model.json")
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format": 1}))
    with pytest.raises(frame.FrameError, match="whose files hold your paths"):
        publish("old", "lab/coats")
    assert not hub.requests
    assert frame.load(publish(coarse := species("coarse"), "lab/oaks")).facts == coarse.facts


def test_a_plugins_options_lose_their_positions_and_keep_the_rest():
    given = {"bounds": [34.81, -2.35, 34.86, -2.31], "near": [-2.33417, 34.83291], "utm_x": 703912}
    kept = {"x": 0.05, "mean": [0.485, 0.456], "position_km": 12.5, "name": "hf-hub:timm/vit"}
    assert without_secrets(given | kept | {"server": "https://me:pw@host/a"}) == kept | {
        "bounds": [35, -2, 35, -2],
        "near": [-2, 35],
        "utm_x": 700000,
        "server": "https://host/a",
    }
    assert len(set(without_secrets(["at 1.2345 6.7891", "at 1.2346 6.7892"]))) == 2
