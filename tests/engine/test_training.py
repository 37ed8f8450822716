import json
import shutil

import pandas as pd
import pytest
import torch
from filelock import FileLock

import frame
from frame.training.loading import Order, Reader


def test_training_learns_a_planted_rule(toy):
    assert toy("train.epochs=0").metrics["test"]["top1"] < 0.6
    assert toy("train.epochs=12").metrics["test"]["top1"] > 0.85


def test_a_step_equals_one_written_by_hand(toy):
    settings = ["augment=null", "train.schedule=null", "losses.triplet=null"]
    settings += ["train.sampler.batch_size=72", "train.optimizer.use=sgd", "losses.class.weight=2"]
    start = toy(*settings, "train.epochs=0")
    data = start.open(None)
    rows = data.splits()["train"]
    logits = start.model({"x": data.x[rows]})["logits"]
    labels = torch.tensor(data.table["label"][rows].to_numpy())
    (2 * torch.nn.functional.cross_entropy(logits, labels)).backward()
    stepped = toy(*settings, "train.epochs=1").model
    for before, after in zip(start.model.parameters(), stepped.parameters(), strict=True):
        torch.testing.assert_close(after, before - 0.03 * before.grad)


def test_accumulating_two_halves_equals_one_whole_batch(toy):
    settings = ["augment=null", "losses.triplet=null", "train.optimizer.use=sgd"]
    whole = toy(*settings, "train.sampler.batch_size=24")
    halves = toy(*settings, "train.sampler.batch_size=12", "train.accumulate=2")
    torch.testing.assert_close(halves.model.state_dict(), whole.model.state_dict())


def test_a_stage_freezes_its_parameters_and_the_next_trains_them(toy):
    start = toy("train.epochs=0").model
    first = toy("train.epochs=0", profile="staged").model
    both = toy(profile="staged")
    assert torch.equal(first.body[0].weight, start.body[0].weight)
    assert not torch.equal(first.head.weight, start.head.weight)
    assert not torch.equal(both.model.body[0].weight, start.body[0].weight)
    history = pd.read_csv(both.folder / "history.csv")
    assert history["stage"].tolist() == ["head"] * 2 + ["all"] * 3
    assert history["loss.triplet"].isna().tolist() == [True] * 2 + [False] * 3


def test_a_ramp_raises_a_loss_weight_by_epochs(toy):
    history = pd.read_csv(toy("losses.triplet.ramp_epochs=2").folder / "history.csv")
    weight = (history["loss"] - history["loss.class"]) / history["loss.triplet"]
    assert weight.tolist() == pytest.approx([0.5, 1, 1], abs=1e-4)


def test_loader_workers_change_nothing_and_no_augmentation_repeats(toy):
    run = toy()
    torch.testing.assert_close(
        toy("train.workers=2").model.state_dict(), run.model.state_dict(), rtol=0, atol=0
    )
    reader = Reader(run.open(None), [run.registry.build("augmentation", "jitter")])
    orders = [Order([1, 1], (0, epoch, batch)) for epoch in range(2) for batch in range(4)]
    seen = torch.cat([batch["x"] for batch in reader.batches(orders, torch.device("cpu"), 2)])
    assert len(seen.unique(dim=0)) == 16


def test_a_loss_that_is_not_finite_stops_the_run_and_is_named(toy, tmp_path):
    with pytest.raises(frame.FrameError, match=r"not finite.*diverged: lower train\.optimizer\.lr"):
        toy("train.optimizer.lr=1e38", "train.schedule=null", out=tmp_path / "run")
    assert not (tmp_path / "run" / "metrics.json").exists()


def test_running_out_of_memory_gives_advice(toy, monkeypatch):
    monkeypatch.setattr(torch.nn.Linear, "forward", lambda self, x: torch.empty(2**60))
    with pytest.raises(frame.FrameError, match=r"Out of memory.*train\.accumulate"):
        toy()


@pytest.mark.parametrize("row", [1, 4], ids=["in training", "in scoring"])
def test_a_sample_that_turns_out_unreadable_is_named_and_recorded(row, toy, capsys):
    skipped = pd.read_csv(toy(f"data.bad_row={row}").folder / "skipped.csv")
    assert skipped[["row", "reason"]].to_numpy().tolist() == [[row, "smudged"]]
    assert f"points, row {row}: smudged" in capsys.readouterr().err


def test_no_run_overwrites_another(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = toy(out=None), toy(out=None)
    assert first.folder != second.folder
    with pytest.raises(frame.FrameError, match="not empty"):
        toy(out=first.folder)
    (tmp_path / "busy").mkdir()
    with FileLock(tmp_path / "busy" / ".lock"), pytest.raises(frame.FrameError, match="another"):
        toy(out=tmp_path / "busy")


def test_a_run_from_a_later_format_asks_for_an_upgrade(toy, tmp_path):
    copy = shutil.copytree(toy().folder, tmp_path / "copy")
    card = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(card | {"format": 99}))
    with pytest.raises(frame.FrameError, match="upgrade"):
        frame.load(copy)


def test_tensorboard_gets_the_history(toy):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = toy("observers.curves=tensorboard")
    events = EventAccumulator(str(run.folder / "tensorboard")).Reload().Scalars("train/loss")
    logged = [event.value for event in sorted(events, key=lambda event: event.step)]
    assert logged == pytest.approx(pd.read_csv(run.folder / "history.csv")["loss"].tolist())


def test_text_that_a_spreadsheet_would_run_is_guarded_and_comes_back(tmp_path):
    names = ["=1+1", "@a", "'=2", "-3", "-x", "it's", "007"]
    frame.write_table(pd.DataFrame({"name": names}), tmp_path / "t.csv")
    cells = (tmp_path / "t.csv").read_text().split()[1:]
    assert cells == ["'=1+1", "'@a", "''=2", "-3", "'-x", "it's", "007"]
    assert [frame.unguard(cell) for cell in cells] == names
