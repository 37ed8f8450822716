import numpy as np
import pytest
import torch
from PIL import Image

import frame
from frame_wildlife.reports import draw_attention


def last_attention_in_timm(run, photo):
    """The class token's row, caught on its way through timm's own forward pass."""
    dataset, backbone, caught = run.open(None), run.model.backbone, []
    rows = np.flatnonzero(dataset.table["path"] == photo)
    _, batch = next(frame.infer(run.model, dataset, rows))
    attention = backbone.model.blocks[-1].attn
    attention.fused_attn = False
    attention.attn_drop.register_forward_hook(lambda *given: caught.append(given[2]))
    with torch.no_grad():
        backbone.model(backbone.normalise(batch["rgb"]))
    return caught[0][0, :, 0, 1:].mean(0).numpy()


def test_each_run_is_drawn_on_the_same_test_photos_at_its_own_size(adafreq, smoke, tmp_path):
    plain = smoke("baselines/vit", "data.size=96", "seed=1", "observers=null")
    maps = draw_attention(adafreq, plain.folder, out=tmp_path / "figure.png", count=3)
    first, second = maps.values()
    table = adafreq.open(None, purpose="evaluate").table.set_index("path")
    assert first.keys() == second.keys()
    assert list(table.loc[list(first), "split"]) == ["test"] * 3
    assert table.loc[list(first), "identity"].nunique() == 3
    for run, drawn, side in ((adafreq, first, 4), (plain, second, 6)):
        for photo, each in drawn.items():
            expected = last_attention_in_timm(frame.load(run.folder), photo)
            assert each == pytest.approx(expected.reshape(side, side), abs=1e-6)
    with Image.open(tmp_path / "figure.png") as picture:
        assert np.asarray(picture).std() > 20


def test_what_cannot_be_drawn_is_named(adafreq, baseline, smoke, tmp_path):
    convolutional = smoke("baselines/vit", "model.backbone.name=test_resnet", "observers=null")
    for runs, options, message in (
        ([smoke("baselines/cal", "observers=null")], {}, "cal, gives no attention maps"),
        ([convolutional], {}, "backbone is a vision transformer"),
        ([adafreq, baseline], {}, "no photo in common"),
        ([adafreq], {"count": 33}, "from 1 to 32"),
        ([adafreq], {"out": tmp_path / "figure.pdf"}, "a name in .png"),
    ):
        with pytest.raises(frame.FrameError, match=message):
            draw_attention(*runs, **{"out": tmp_path / "figure.png", **options})
    assert not list(tmp_path.iterdir())


def test_a_model_that_drops_patches_attends_to_the_kept_ones_alone(dvit):
    outputs, batch = next(frame.infer(dvit.model, dvit.open(None), [0, 1]))
    maps = dvit.model.attention_maps(batch).flatten(1)
    assert [set(each.nonzero()[:, 0].tolist()) for each in maps] == [
        set(each.tolist()) for each in outputs["rgb_kept"]
    ]
