"""Each extension and each best recipe trains, and its folder opens to the same scores."""

import pytest

import frame

NAMES = [entry.name for entry in frame.Registry().entries("recipe")]


@pytest.mark.parametrize("name", [n for n in NAMES if n.startswith(("extensions/", "best_"))])
def test_it_trains_reports_and_opens_again(name, tmp_path):
    run = frame.run(name, ["train.epochs=1"], profile="smoke", out=tmp_path)
    assert frame.load(tmp_path).evaluate() == run.metrics
    assert "<img" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert frame.resolve(name, profile="paper")["model"]["backbone"]["weights"] == "pretrained"
