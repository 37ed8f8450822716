import base64
import json
import random
import shutil
from html.parser import HTMLParser
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import frame
from frame_plugins.reports.curves import curves
from frame_plugins.reports.page import Report
from frame_plugins.reports.pictures import with_attention, with_kept

AWKWARD = "<b>$\\x{$&amp;"


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.text = " ".join(self.texts)
        self.images = [attributes for tag, attributes in self.tags if tag == "img"]
        self.captions = {image["alt"] for image in self.images}

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if text.strip():
            self.texts.append(text.strip())

    def pixels(self, caption):
        source = next(image["src"] for image in self.images if image["alt"] == caption)
        picture = Image.open(BytesIO(base64.b64decode(source.partition(",")[2])))
        return np.asarray(picture, dtype=float)


def smoke(recipe, folder, *overrides, **options):
    return frame.run(recipe, ["train.epochs=1", *overrides], profile="smoke", out=folder, **options)


@pytest.fixture(scope="module")
def adafreq(tmp_path_factory):
    return smoke("adafreq", tmp_path_factory.mktemp("adafreq"))


@pytest.fixture(scope="module")
def dvit(tmp_path_factory):
    return smoke("dvit_daf_b", tmp_path_factory.mktemp("dvit"))


def test_adafreq_shows_each_step_of_the_method(adafreq):
    page = Page(adafreq.folder)
    assert {"photo", "high-pass", "mix", "attention", "kept tokens", "query"} <= page.captions
    assert np.abs(page.pixels("high-pass") - page.pixels("mix")).mean() > 0.1


def test_the_page_has_the_scores_and_recipe_and_calls_simulated_data_so(adafreq):
    page = Page(adafreq.folder)
    for value in json.loads((adafreq.folder / "metrics.json").read_text())["test"].values():
        assert f"{value:.3f}" in page.texts
    assert (adafreq.folder / "recipe.yaml").read_text().strip() in page.texts
    assert "Simulated data." in page.texts


def test_the_page_refers_to_nothing_outside_itself(dvit):
    tags = Page(dvit.folder).tags
    links = [value for _, found in tags for key, value in found.items() if key in ("src", "href")]
    assert links and all(link.startswith("data:") for link in links)


def test_ranked_matches_are_the_nearest_embeddings(adafreq):
    dataset = adafreq.open(None, purpose="evaluate")
    table = dataset.table.iloc[dataset.splits()["test"]]
    read = frame.infer(adafreq.model, dataset, dataset.splits()["test"])
    unit = torch.cat([outputs["embedding"] for outputs, _ in read]).numpy()
    texts = Page(adafreq.folder).texts
    at = texts.index("query")
    query = next(n for n, path in enumerate(table["path"]) if f" {path})" in texts[at - 1])
    names, scores = table["identity"].to_numpy(), unit @ unit[query]
    assert texts[at + 1 : at + 6] == [
        f"{'✓' if names[n] == names[query] else '✗'} {names[n]} · {scores[n]:.2f}"
        for n in np.argsort(-scores)[1:6]
    ]


def test_dvit_shows_its_own_masks_and_the_species_that_predict_gives(dvit):
    page = Page(dvit.folder)
    for key, name in (("rgb", "colour"), ("nir", "near infrared")):
        scores = dvit.model.branches[key].selector.scores
        rows, columns = dvit.model.grid
        kept, whole = (
            page.pixels(caption).reshape(rows, 64 // rows, columns, -1).mean((1, 3)).ravel()
            for caption in (f"kept of {name}", name)
        )
        best = scores.argsort(descending=True)[: len(scores) // 4]
        assert set(np.flatnonzero(kept > whole / 2)) == set(best.tolist())
    at = page.texts.index("colour")
    observation = page.texts[at - 1].rpartition(" ")[2].rstrip(")")
    predicted = dvit.predict(None, top=5).set_index("observation_id").loc[observation]
    shown = [text.removeprefix("✓ ") for text in page.texts[at + 4 : at + 14 : 2]]
    assert shown == predicted["species"].tolist()


def test_overlays_number_patches_row_by_row():
    grid, image = frame.Grid(2, 3), torch.ones(3, 4, 6)
    lit = with_kept(image, torch.tensor([5]), grid)[0] > 0.5
    hot = with_attention(image, torch.eye(6)[5], grid)[0] > 0.5
    assert lit.nonzero().tolist() == hot.nonzero().tolist() == [[2, 4], [2, 5], [3, 4], [3, 5]]


def test_reporting_embeds_few_photos_and_leaves_model_and_generators_alone(adafreq, tmp_path):
    run = frame.load(shutil.copytree(adafreq.folder, tmp_path / "run"))
    dataset, seen = run.open(None, purpose="evaluate"), set()
    run.model.register_forward_pre_hook(lambda _, given: seen.update(given[0]["index"].tolist()))
    run.model.train()
    before = {name: value.clone() for name, value in run.model.state_dict().items()}
    states = torch.get_rng_state(), np.random.get_state()[1].copy(), random.getstate()
    Report(gallery=10)(frame.Event("finished", run.folder, {}, run, dataset))
    assert len(seen) == 10 and "among 10 of the 24" in Page(run.folder).text
    assert all(module.training for module in run.model.modules())
    torch.testing.assert_close(run.model.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), states[0])
    assert (np.random.get_state()[1] == states[1]).all() and random.getstate() == states[2]


def test_a_baseline_on_real_files_keeps_names_as_text_and_lists_what_was_skipped(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for number in range(32):
        pixels = rng.integers(256, size=(32, 32, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
        rows.append((f"{number}.png", f"{AWKWARD}{number // 4}"))
    table = pd.DataFrame([*rows, ("<i>gone.png", "x")], columns=["path", "identity"])
    table.to_csv(tmp_path / "photos.csv", index=False)
    page = Page(smoke("baselines/vit", tmp_path / "run", data=tmp_path / "photos.csv").folder)
    assert {"photo", "query"} <= page.captions and "attention" not in page.captions
    assert AWKWARD in page.text and not {"b", "i"} & {tag for tag, _ in page.tags}
    assert any(text.startswith("Skipped:") and "<i>gone.png" in text for text in page.texts)
    assert "Simulated" not in page.text


def test_a_failure_to_picture_the_model_is_said_and_keeps_the_scores(dvit, tmp_path, capsys):
    run = frame.load(shutil.copytree(dvit.folder, tmp_path / "run"))
    run.model.grid = frame.Grid(1, 1)
    Report()(frame.Event("finished", run.folder, {}, run, run.open(None, purpose="evaluate")))
    page = Page(run.folder)
    assert "no pictures" in page.text and "no pictures" in capsys.readouterr().err
    assert f"{run.metrics['test']['top1']:.3f}" in page.texts


def test_curves_take_names_that_look_like_mathematics():
    history = pd.DataFrame({"stage": [AWKWARD, "b"], "epoch": 1, AWKWARD: [1.0, None]})
    assert curves(history).startswith("data:image/png")
    assert curves(history[["stage", "epoch"]]) is None
