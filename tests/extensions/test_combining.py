"""AdaFreq with a context, and DViT with a second view."""

import numpy as np
import pandas as pd
import pytest
import torch

import frame
from frame_plugins.datasets.simulated.animals import write_animals

VIT = {"use": "timm", "name": "test_vit", "weights": "random", "blocks": 2}
SHAPES = {"rgb": [3, 64, 64], "nir": [1, 64, 64], "context": [3]}


def model_of(use, **options):
    spec = {"use": use, "backbone": VIT, **options}
    return frame.Registry().build("model", spec, shapes=SHAPES, classes=3).eval()


@pytest.fixture
def batch():
    return {key: torch.rand(4, *shape) for key, shape in SHAPES.items()}


@pytest.fixture
def table(tmp_path):
    """All are crops of one photo, so that only the context tells them apart."""
    write_animals(tmp_path, individuals=1, photos=1)
    rows = pd.DataFrame({"identity": np.repeat(list("abcd"), 4)})
    return rows.assign(
        path="simulated-000/00.jpg",
        bbox=[f"0 0 {200 + n * 7 % 16} 200" for n in range(16)],
        split=["train", "train", "test", "test"] * 4,
    )


def opened(table, folder, **options):
    table.to_csv(folder / "metadata.csv", index=False)
    return frame.open_data(folder, purpose="train", size=32, **options)


def test_a_view_that_is_the_image_itself_gives_the_first_pass_again(batch):
    fused = {"block_fusion": "daf_b", "late_fusion": "multiply", "selector": "attention_share"}
    model = model_of("multi_branch", view="copy", **fused)
    for path in model.branches["rgb"].fusions.paths.values():
        torch.nn.init.normal_(path.up.weight, std=0.1)
    alone, both = model(batch), model(batch | {"copy": batch["rgb"]})
    torch.testing.assert_close({key: both[key] for key in alone}, alone)
    torch.testing.assert_close(both["view_tokens"], both["tokens"])
    torch.testing.assert_close(both["view_feature"], both["feature"])
    other = model(batch | {"copy": 1 - batch["rgb"]})
    assert not torch.allclose(other["view_tokens"], other["tokens"], atol=0.01)


def test_a_selector_with_no_view_acts_on_the_photo_except_in_a_run_that_was_saved_without_it(batch):
    assert model_of("two_pass", selector="grid")(batch)["rgb_kept"].shape == (4, 4)
    saved = model_of("two_pass", selector="learnable", view_positions=False, test_views="one")
    assert saved.state_dict().keys() == model_of("two_pass").state_dict().keys()
    torch.testing.assert_close(saved(batch)["feature"], saved.backbone(batch["rgb"]))


def test_the_context_holds_squares_seasons_and_sides(table, tmp_path):
    north, east = (
        np.repeat([-2.3123, -2.3987, 5.01, np.nan], 4),
        np.repeat([179.91, 179.93, -179.9, np.nan], 4),
    )
    days = np.repeat(["2024-01-01", "2023-07-02", "2024-04", "2024"], 4)
    sides = np.repeat(["left", "Left ", "right", "NA"], 4)
    table = table.assign(latitude=north, longitude=east, date=days, Viewpoint=sides)
    dataset = opened(table, tmp_path, context=True)
    place, date, side = torch.stack([dataset[n]["context"] for n in (0, 4, 8, 12)]).split(3, 1)
    assert torch.equal(place[0], place[1]) and not place[3].any()  # One square, and no place.
    facts = dataset.facts["photo_context"]["place"]
    apart = (place[2] - place[0]) * facts["spread"]
    assert apart.tolist() == pytest.approx([7.4, 0.2, 0], abs=0.11)  # Across the date line.
    assert not {"2.3123", "5.01", "179.91"} & set(
        str(facts).replace("-", " ").replace(",", " ").split()
    )
    seasons = [[0, 1, 1], [0, -1, 1], [0.97, -0.23, 1], [0, 0, 0]]
    torch.testing.assert_close(date, torch.tensor(seasons), atol=0.02, rtol=0)
    assert side.tolist() == [[1, 0, 1], [1, 0, 1], [0, 1, 1], [0, 0, 0]]
    assert opened(table, tmp_path, context=["side"])[0]["context"].tolist() == [1, 0, 1]


@pytest.mark.parametrize("wanted", [True, ["date"]])
def test_a_context_that_the_photos_lack_is_refused(wanted, table, tmp_path):
    with pytest.raises(frame.FrameError, match="the column `date`, or EXIF"):
        opened(table, tmp_path, context=wanted)


def test_adafreq_tells_animals_apart_by_a_planted_context(table, tmp_path):
    days = np.repeat(["2024-01-01", "2024-04-01", "2024-07-01", "2024-10-01"], 4)
    table.assign(date=days).to_csv(tmp_path / "metadata.csv", index=False)
    settings = ["observers=null", "data.size=32", "model.backbone.blocks=2", "train.epochs=8"]
    plain, fused = (
        frame.run(
            name,
            [*settings, "train.precision=fp32"],
            data=tmp_path,
            profile="smoke",
            out=tmp_path / f".{n}",
        )
        for n, name in enumerate(["adafreq", "extensions/adafreq_context"])
    )
    asked = table.assign(date=days, bbox="0 0 200 200", path=str(tmp_path / table["path"][0]))[::4]
    spreads = [
        run.embed(asked)["embedding"].std(0).max() for run in (plain, frame.load(fused.folder))
    ]
    assert spreads[0] < 1e-6 and spreads[1] > 0.01
    assert fused.metrics["test"]["rank1"] == 1
