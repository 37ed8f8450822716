import base64
import re
from pathlib import Path

import pytest
from review.driving import chromium

from frame_wildlife.studies import sweep

PLUGIN = Path(__file__).parents[1] / "studies" / "planted_plugin.py"
MEASURE = """() => {
  const boxes = [...document.querySelectorAll('.scroll:has(table)')];
  boxes.forEach(box => box.scrollLeft = box.scrollWidth);
  const left = element => element.getBoundingClientRect().left;
  return {
    overflow: document.documentElement.scrollWidth - innerWidth,
    scrolled: boxes.filter(box => box.scrollLeft > 0).length,
    names: boxes.map(box => left(box.querySelector('tbody tr > *')) - left(box)),
    broken: [...document.images].filter(image => !image.naturalWidth).length,
    charts: [...document.querySelectorAll('.charts img')].map(c => [c.src, c.width]),
  };
}"""


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page(offline=True)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A grid on two data sets, in which one variant fails."""
    folder = tmp_path_factory.mktemp("study")
    for name in "ab":
        (folder / f"{name}.numbers").write_text("1 2 3")
    recipe = {
        "data": {"use": "numbers"},
        "model": {"use": "planted"},
        "losses": {"main": {"use": "cross_entropy", "inputs": ["logits", "label"]}},
        "train": {"epochs": 0, "sampler": {"use": "shuffle", "batch_size": 2}, "optimizer": "sgd"},
        "evaluator": "score",
    }
    design = {
        "recipe": recipe,
        "variants": {"a variant with a long name": {}, "broken": {"model.fail_on": 0}},
        "grid": {"model.level": [0.1, 0.2]},
        "means": {f"a_mean_with_a_long_name_{n}": "test.x" for n in range(2)},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("frame_wildlife.studies.plots.PANELS", 1)
        data = sorted(folder.glob("*.numbers"))
        sweep(design, {"train.optimizer.lr": 1}, data=data, out=folder / "out", plugins=[PLUGIN])
    return folder / "out"


def measured(page, folder, width):
    """Fails unless the page fits, its tables keep their row names, and its charts can be read."""
    page.set_viewport_size({"width": width, "height": 900})
    page.goto((folder / "report.html").as_uri())
    found = page.evaluate(MEASURE)
    assert found["overflow"] <= 0 and found["broken"] == 0 and found["charts"]
    assert all(abs(offset) < 1 for offset in found["names"])
    for source, shown in found["charts"]:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        scale = shown / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        smallest = scale * min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg)))
        assert smallest >= 12 or width < 768
    return found


def test_pages_are_readable_on_a_phone_a_tablet_and_a_desktop(page, study, adafreq, dvit, baseline):
    for width in (360, 768, 1280):
        for run, words in (
            (adafreq, "Ranked matches"),
            (dvit, "stage 'second'"),
            (baseline, "Skipped"),
        ):
            measured(page, run.folder, width)
            assert words in page.inner_text("body")
        assert measured(page, study, width)["scrolled"] or width > 768
        text = page.inner_text("body")
        assert "planted fault" in text and text.count("Best by test.score") == 2
