import pytest
import torch

import frame
from frame.files.tensors import load_state


def test_two_processes_train_two_stages_as_one_does_and_score_exactly_alike(toy):
    # Plain SGD, under which a wrongly scaled gradient would show; Adam would hide it.
    settings = ["train.optimizer.use=sgd", "train.accumulate=2", "train.eval_batch=5"]
    one = toy(*settings, profile="staged")
    two = toy(*settings, profile="staged", nproc=2)
    torch.testing.assert_close(two.model.state_dict(), one.model.state_dict(), atol=1e-6, rtol=0)
    assert two.metrics == two.evaluate()
    assert {file.name for file in two.folder.iterdir()} == {f.name for f in one.folder.iterdir()}


def test_a_dead_process_ends_the_job(toy, monkeypatch):
    monkeypatch.setenv("TOY_SIGNAL", "SIGKILL 4 1")
    with pytest.raises(frame.FrameError, match="all were stopped"):
        toy(nproc=2)


def test_a_model_that_draws_at_random_trains_and_reports_in_two_processes(tmp_path):
    run = frame.run("dvit_daf_b", ["train.eval_batch=7"], profile="smoke", out=tmp_path, nproc=2)
    assert run.metrics == run.evaluate()
    assert (tmp_path / "report.html").exists()


def test_a_signal_to_one_process_saves_for_all_and_resumes_exactly(toy, monkeypatch, tmp_path):
    with monkeypatch.context() as patch, pytest.raises(frame.FrameError, match="status 143"):
        patch.setenv("TOY_SIGNAL", "SIGTERM 4 1")
        toy(nproc=2, out=tmp_path / "hurt")
    assert load_state(tmp_path / "hurt" / "resume.safetensors")["position"]["step"] == 3
    resumed, unbroken = toy(nproc=2, out=tmp_path / "hurt", resume=True), toy(nproc=2)
    torch.testing.assert_close(
        resumed.model.state_dict(), unbroken.model.state_dict(), atol=0, rtol=0
    )
