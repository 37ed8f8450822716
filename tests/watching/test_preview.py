import numpy as np
import pytest
import torch
from PIL import Image

import frame
from frame_wildlife.reports.pictures import HATCH
from frame_wildlife.watching import draw_preview


class Invert:
    per_sample = True

    def __call__(self, sample):
        return sample | {"rgb": 255 - sample["rgb"]}


def hatched(image, side):
    """[side, side]: the patches that are drawn as dropped."""
    marks = (image == HATCH).all(0).float()[None]
    return torch.nn.functional.adaptive_avg_pool2d(marks, side)[0] > 0.1


def test_it_shows_each_change_to_the_very_batch_that_a_run_begins_with(tmp_path):
    seen = []

    class First(frame.Step):
        def updates(self, batches):
            seen.append(batches[0])
            return super().updates(batches)

    plugins = {"augmentations": {"invert": Invert}, "steps": {"first": First}}
    settings = [
        "augment.dark=invert",
        "model.selector={use: central, keep: 0.25}",
        "observers=null",
    ]
    asked = {"profile": "smoke", "plugins": plugins}
    run = frame.run("adafreq", [*settings, "train.step=first"], out=tmp_path / "run", **asked)
    labels, rows = draw_preview("adafreq", settings, out=tmp_path / "batch.png", count=3, **asked)
    read, _, contrast, dark, view, _, kept = map(torch.stack, rows.values())
    assert list(rows)[3:] == [
        "rgb, after augment.dark",
        "rgb_hf, after augment.frequency",
        "attention on rgb",
        "kept of rgb_hf",
    ]
    batch, dataset = {key: each[:3] for key, each in seen[0].items()}, run.open(None)
    assert torch.equal(read, torch.stack([dataset[int(n)]["rgb"] for n in batch["index"]]) / 255)
    torch.testing.assert_close(dark, 1 - contrast)
    assert torch.equal(dark, batch["rgb"]) and torch.equal(view, batch["rgb_hf"])
    assert labels == [run.facts["labels"][number] for number in batch["label"]]
    assert (~hatched(kept[0], 4)).nonzero().tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]
    with Image.open(tmp_path / "batch.png") as picture:
        assert np.asarray(picture).std() > 20 and picture.height > picture.width


def test_each_branch_and_each_stage_has_its_own_rows(tmp_path):
    asked = {"profile": "smoke", "out": tmp_path / "batch.png", "count": 1}
    rows = draw_preview("extensions/dvit_frequency", **asked).rows
    assert list(rows)[-3:] == ["kept of rgb", "kept of nir", "kept of rgb_hf"]
    assert torch.equal(*(hatched(rows[f"kept of {key}"][0], 4) for key in ("rgb", "rgb_hf")))
    rows = draw_preview("extensions/vit_self_supervised", stage="finetune", **asked).rows
    assert not any("twin" in caption for caption in rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["adafreq", "--stage=second"], "no stage 'second'"),
        (["adafreq", "--count=0"], "from 1 to 32"),
        (["suitability"], "no image to draw"),
    ],
)
def test_what_cannot_be_drawn_is_refused(arguments, message, cli, tmp_path):
    result = cli("preview", *arguments, "--profile=smoke", "--out", tmp_path / "batch.png")
    assert (result.code, message in result.err) == (2, True), result.err
    assert not list(tmp_path.iterdir())
