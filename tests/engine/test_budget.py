"""`--budget`, by a planted clock: a step takes two seconds, and scoring a sample half of one."""

from types import SimpleNamespace

import pandas as pd
import pytest
import torch

import frame
from frame.training.stage import StageRunner
from frame_plugins.evaluators.classification import Classification
from frame_wildlife import sweep


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, step=2.0, monotonic=lambda: clock.now, stop_at=None)
    step, update = StageRunner.step, Classification.update

    def timed_step(stage, *arguments):
        clock.now += clock.step * stage.parts.model.head.in_features / 16
        if clock.stop_at and clock.now > clock.stop_at:
            raise KeyboardInterrupt
        return step(stage, *arguments)

    def timed_update(self, outputs, batch):
        clock.now += len(batch["label"]) / 2
        update(self, outputs, batch)

    monkeypatch.setattr(StageRunner, "step", timed_step)
    monkeypatch.setattr(Classification, "update", timed_update)
    for module in ("frame.training.pace", "frame.runs.launch"):
        monkeypatch.setattr(f"{module}.time", clock)
    return clock


def epochs_of(run):
    return pd.read_csv(run.folder / "history.csv")["stage"].value_counts().to_dict()


@pytest.mark.parametrize(("budget", "seconds"), [("5m", 300), ("0.25h", 900), ("7m30s", 450)])
def test_a_run_ends_within_a_tenth_of_its_budget_with_its_scoring(toy, clock, budget, seconds):
    toy(budget=budget)
    assert clock.now == pytest.approx(seconds, rel=0.1)


def test_slow_first_steps_do_not_cut_a_long_run_short(toy, clock, monkeypatch):
    step, durations = StageRunner.step, iter([6.0] * 9)

    def warming(*arguments):
        clock.step = next(durations, 4.5)
        return step(*arguments)

    monkeypatch.setattr(StageRunner, "step", warming)
    toy(budget="1h")
    assert clock.now == pytest.approx(3600, rel=0.1)


def change_speed(monkeypatch, clock, to):
    """As a laptop does when it gets hot, or when another program ends."""
    step = StageRunner.step

    def changed(*arguments):
        clock.step = to if clock.now > 100 else 2.0
        return step(*arguments)

    monkeypatch.setattr(StageRunner, "step", changed)


def test_a_steady_machine_keeps_the_epochs_that_it_chose(toy):
    run = toy(budget="15m")
    assert epochs_of(run) == {"train": run.recipe["train"]["epochs"]}


@pytest.mark.parametrize("seconds", [1.2, 3.0])
@pytest.mark.parametrize("profile", ["stateful", "staged"])
def test_a_run_whose_speed_changes_keeps_its_time_and_its_recipe_repeats_it(
    toy, toy_plugin, clock, monkeypatch, tmp_path, profile, seconds
):
    change_speed(monkeypatch, clock, seconds)
    first = toy(budget="7m", profile=profile)
    assert clock.now == pytest.approx(420, rel=0.1)
    assert first.recipe["budget"]["revised"]
    again = frame.run(first.folder / "recipe.yaml", plugins=[toy_plugin], out=tmp_path / "again")
    torch.testing.assert_close(again.model.state_dict(), first.model.state_dict(), rtol=0, atol=0)
    assert epochs_of(again) == epochs_of(first)


@pytest.mark.parametrize("seconds", [1.2, 3.0])
def test_the_rate_falls_to_nothing_as_the_revised_epochs_end(toy, clock, monkeypatch, seconds):
    change_speed(monkeypatch, clock, seconds)
    run = toy("train.schedule=cosine", budget="7m")
    rates = pd.read_csv(run.folder / "history.csv")["lr"] / run.recipe["train"]["optimizer"]["lr"]
    assert rates.iloc[-1] < 0.01 and 0.2 < rates[len(rates) // 2] < 0.8


@pytest.mark.parametrize(("seconds", "stop_at"), [(3.0, 280), (1.2, 340)])
def test_a_run_whose_speed_changed_resumes_as_its_recipe_says(
    toy, toy_plugin, clock, monkeypatch, tmp_path, seconds, stop_at
):
    change_speed(monkeypatch, clock, seconds)
    clock.stop_at, options = stop_at, {"budget": "7m", "out": tmp_path / "run", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        toy("train.checkpoint_minutes=0", **options)
    clock.stop_at = None
    resumed = toy(**options)
    assert epochs_of(resumed) == {"train": resumed.recipe["budget"]["revised"]["train"][-1][1]}
    again = frame.run(resumed.folder / "recipe.yaml", plugins=[toy_plugin], out=tmp_path / "again")
    torch.testing.assert_close(again.model.state_dict(), resumed.model.state_dict(), rtol=0, atol=0)


# The recipe's 100 steps take 50, 200, 400 and 1,200 s at its four sizes.
@pytest.mark.parametrize(
    ("minutes", "width"), [(1.5, 4), (3, 16), (7, 16), (10, 32), (15, 32), (25, 96)]
)
def test_a_budget_chooses_among_the_recipes_sizes(toy, clock, minutes, width):
    run = toy(profile="sizable", budget=f"{minutes}m")
    assert run.model.head.in_features == run.recipe["model"]["width"] == width
    assert clock.now == pytest.approx(60 * minutes, rel=0.1)


def test_a_budget_that_is_too_short_for_the_own_size_takes_a_smaller(toy, clock):
    clock.step = 8.0
    with pytest.raises(frame.FrameError, match="one epoch and the scoring"):
        toy("budget.sizes=null", profile="sizable", budget="75s")
    assert toy(profile="sizable", budget="75s").recipe["model"]["width"] == 4


def test_a_size_that_the_user_gives_or_whose_weights_are_taken_stays(toy):
    first = toy("model.width=16", profile="sizable", budget="10m")
    second = toy(f"init={first.folder}", profile="sizable", budget="10m")
    assert first.model.head.in_features == second.model.head.in_features == 16


def test_sizes_do_nothing_without_a_time_and_must_name_a_number(toy):
    assert "budget" not in toy(profile="sizable").recipe
    with pytest.raises(frame.FrameError, match=r"model\.widht has no whole number"):
        toy("budget.sizes.key=model.widht", profile="sizable", budget="10m")


def test_a_resized_run_resumes_and_repeats_on_a_slower_machine(toy, toy_plugin, clock, tmp_path):
    asked = {"budget": "10m", "profile": "sizable"}
    whole = toy(**asked)
    clock.stop_at, options = clock.now + 300, asked | {"out": tmp_path / "stopped", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        toy("train.checkpoint_minutes=0", **options)
    clock.stop_at, clock.step = None, 9.0
    again = frame.run(whole.folder / "recipe.yaml", plugins=[toy_plugin], out=tmp_path / "again")
    for run in (toy(**options), again):
        torch.testing.assert_close(run.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)
        assert run.recipe["budget"]["asked_size"] == 16


def test_a_sweep_knows_its_resized_run_again(toy_plugin, clock, tmp_path):
    study = {"recipe": "toy", "seeds": [0], "variants": {"a": {}}}
    for _ in range(2):
        results = sweep(study, out=tmp_path, budget="10m", profile="sizable", plugins=[toy_plugin])
        assert results["status"].tolist() == ["finished"]
        assert clock.now == pytest.approx(600, rel=0.1)
    run = frame.load(next(tmp_path.rglob("model.json")).parent, plugins=[toy_plugin])
    assert run.recipe["model"]["width"] == 32


def test_stages_keep_their_proportions(toy, clock):
    epochs = epochs_of(toy("train.epochs=6", profile="staged", budget="15m"))
    assert epochs["all"] == pytest.approx(3 * epochs["head"], abs=2)
    assert clock.now == pytest.approx(900, rel=0.1)


@pytest.mark.parametrize("profile", ["stateful", "staged"])
def test_the_saved_recipe_repeats_the_run_on_a_slower_machine(
    toy, toy_plugin, clock, tmp_path, profile
):
    first = toy(budget="5m", profile=profile)
    clock.step, saved = 4.0, first.folder / "recipe.yaml"
    again = frame.run(saved, plugins=[toy_plugin], out=tmp_path / "again")
    torch.testing.assert_close(again.model.state_dict(), first.model.state_dict(), rtol=0, atol=0)
    afresh = frame.run(saved, plugins=[toy_plugin], out=tmp_path / "afresh", budget="5m")
    assert sum(epochs_of(afresh).values()) < 0.6 * sum(epochs_of(first).values())


@pytest.mark.parametrize("profile", ["stateful", "staged"])
def test_a_resumed_run_keeps_its_epochs(toy, clock, tmp_path, profile):
    asked = {"budget": "5m", "profile": profile}
    whole = toy(**asked)
    clock.stop_at, options = clock.now + 200, asked | {"out": tmp_path / "stopped", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        toy("train.checkpoint_minutes=0", **options)
    clock.stop_at, clock.step = None, 9.0
    with pytest.raises(frame.FrameError, match=r"budget\.time: was 5m, is now 6m"):
        toy(**options | {"budget": "6m"})
    torch.testing.assert_close(toy(**options).model.state_dict(), whole.model.state_dict())


def test_a_sweep_gives_each_run_the_budget_and_knows_its_runs_again(toy_plugin, clock, tmp_path):
    study = {"recipe": "toy", "seeds": [0], "variants": {"a": {}, "b": {"model.norm": True}}}
    for _ in range(2):
        results = sweep(study, out=tmp_path, budget="5m", plugins=[toy_plugin])
        assert results["status"].tolist() == ["finished"] * 2
        assert clock.now == pytest.approx(600, rel=0.1)


def test_a_sweep_makes_a_saved_recipe_choose_afresh(toy, toy_plugin, clock, tmp_path):
    study = {"recipe": str(toy(budget="5m").folder / "recipe.yaml"), "seeds": [0]}
    clock.now = 0
    sweep(study | {"variants": {"a": {}}}, out=tmp_path / "s", budget="2m", plugins=[toy_plugin])
    assert clock.now == pytest.approx(120, rel=0.1)


@pytest.mark.parametrize(
    ("budget", "said"),
    [("20", "a time such as"), ("soon", "a time such as"), ("5s", "one epoch and the scoring")],
)
def test_a_budget_that_is_no_time_or_too_short_is_refused(cli, toy_plugin, tmp_path, budget, said):
    out = tmp_path / "run"
    result = cli("run", "toy", "--plugin", toy_plugin, "--budget", budget, "--out", out)
    assert result.code == 2 and said in result.err and not out.exists()
