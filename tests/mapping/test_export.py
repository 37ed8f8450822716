import json

import numpy as np
import pytest
import torch

import frame

onnxruntime = pytest.importorskip("onnxruntime")


@pytest.fixture(scope="module", params=["adafreq", "dvit_daf_b"])
def exported(request, train, species_run, tmp_path_factory):
    from frame_plugins.commands.trained import export

    folder = train("adafreq") if request.param == "adafreq" else species_run
    file = tmp_path_factory.mktemp("onnx") / "model.onnx"
    export(folder, file)
    return frame.load(folder), onnxruntime.InferenceSession(file), file


@pytest.mark.parametrize("size", [1, 5])
def test_onnxruntime_matches_pytorch_on_the_runs_own_data(exported, size):
    run, session, _ = exported
    outputs, batch = next(frame.infer(run.model, run.open(None), range(size)))
    feed = {each.name: batch[each.name].numpy() for each in session.get_inputs()}
    assert list(feed) in (["rgb"], ["rgb", "nir", "context"])
    for name in ("embedding", "logits"):
        np.testing.assert_allclose(session.run([name], feed)[0], outputs[name], rtol=0, atol=1e-4)


def test_the_metadata_has_the_labels_and_enough_to_prepare_the_inputs(exported):
    run, session, file = exported
    metadata = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    dataset, steps = run.open(None), metadata["preprocessing"]
    assert metadata["labels"] == run.facts["labels"]
    assert steps["inputs"]["rgb"]["shape"] == ["batch", *dataset[0]["rgb"].shape]
    if "context" in steps["inputs"]:
        row = dataset.table.iloc[0]
        values = {
            n: (row[n] - s["mean"]) / s["std"] for n, s in steps["context_statistics"].items()
        }
        for name in ("latitude", "longitude"):
            angle = np.radians(row[name])
            values |= {f"sin_{name}": np.sin(angle), f"cos_{name}": np.cos(angle)}
        context = [values[name] for name in steps["context_columns"]]
        np.testing.assert_allclose(context, dataset[0]["context"], atol=1e-6)
    assert b"frame_plugins" not in file.read_bytes()
    assert list(file.parent.iterdir()) == [file]


class Drifting(torch.nn.Module):
    """Its answer changes with each call, which no graph can follow."""

    calls = 0

    def forward(self, batch):
        self.calls += 1
        return {"logits": batch["context"] + self.calls}


class Branching(torch.nn.Module):
    def forward(self, batch):
        return {"logits": batch["context"] if batch["context"].sum() > 0 else -batch["context"]}


@pytest.mark.parametrize(
    ("model", "message"), [(Drifting, "differs from PyTorch"), (Branching, "cannot be written")]
)
def test_a_model_that_onnx_cannot_follow_is_refused(species_run, tmp_path, model, message):
    from frame_wildlife.exporting.onnx_graph import write_onnx

    run = frame.load(species_run)
    run.model = model()
    with pytest.raises(frame.FrameError, match=message):
        write_onnx(run, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_int8_is_checked_against_the_runs_scores_and_then_kept(cli, tmp_path, monkeypatch):
    from frame_wildlife.exporting import int8

    monkeypatch.chdir(tmp_path)
    settings = ["observers=null", "model.backbone.blocks=1"]
    run = frame.run("baselines/vit", settings, profile="smoke", out="run")
    photos = next(iter(run.open(None).input_files())).parent
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(int8, "MOST_LOSS", 0.2)  # Four animals, so one rank moves mAP by much.
    result = cli("embed", "run", photos, "--int8", "--out", "e.npz")
    assert result.code == 0 and "in int8" in result.err
    fast, exact = np.load("e.npz")["embedding"], run.embed(photos)["embedding"]
    assert (fast * exact).sum(1).min() > 0.99 and not np.array_equal(fast, exact)

    quantised = int8.in_int8(run)
    assert len(list((tmp_path / "cache/frame/int8").iterdir())) == 1
    (run.folder / "metrics.json").write_text('{"test": {"mAP": 2.0}}')
    with pytest.raises(frame.FrameError, match="leave out --int8"):
        int8._require_same_scores(run, quantised)
