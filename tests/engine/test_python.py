"""What a notebook does: recipes as dicts, plugins that are no files, and watching a run."""

import importlib.util
import pickle
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Protocol

import pandas as pd
import platformdirs
import pytest
import torch

import frame


class Constant:
    def __init__(self, *, factor: float = 0.5):
        self.factor = factor

    def __call__(self, progress):
        return self.factor


class Hooks:
    def frame_schedules(self):
        return {"mine": Constant}


@pytest.mark.parametrize(
    "plugin",
    [
        {"schedules": {"mine": Constant}},
        Hooks(),
        SimpleNamespace(frame_schedules=lambda: {"mine": Constant}),
    ],
    ids=["a dict", "an object", "a namespace"],
)
def test_a_dict_recipe_trains_with_a_class_that_was_just_defined(plugin, toy_plugin, tmp_path):
    recipe = {"extends": "toy", "train": {"schedule": {"use": "mine", "factor": 0.1}}}
    run = frame.run(recipe, plugins=[toy_plugin, plugin], out=tmp_path)
    assert pd.read_csv(tmp_path / "history.csv")["lr"].tolist() == pytest.approx([0.003] * 3)
    assert run.recipe["name"] == "toy" and "extends" in recipe


def test_a_module_is_the_same_plugin_as_its_file(toy_plugin, tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("toy_plugin", toy_plugin)
    monkeypatch.setitem(sys.modules, "toy_plugin", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    run = frame.run("toy", plugins=[module], out=tmp_path)
    assert frame.load(tmp_path, plugins=[toy_plugin]).evaluate() == run.metrics
    assert pickle.loads(pickle.dumps(run.registry)).find("model", "net").load() is module.Net


def test_a_fault_in_a_dict_is_named():
    with pytest.raises(frame.FrameError, match=r"recipe: train\.epocs: unknown key; did you"):
        frame.resolve({"extends": "adafreq", "train": {"epocs": 1}})


class Paths(frame.Options):
    path: Path = Path("here")
    size: int = 3


class Base:
    def __init__(self, seed, *, options: frame.Inline[Paths]):
        self.seed, self.options = seed, options


class PassesAll(Base):
    def __init__(self, *args, extra: int = 1, **kwargs):
        super().__init__(*args, **kwargs)
        self.extra = extra


class PassesPositions(Base):
    def __init__(self, *args, extra: int = 1):
        super().__init__(*args, options=Paths(size=extra))


class Fixes(Constant):
    def __init__(self, **kwargs):
        super().__init__(factor=2, **kwargs)


def test_a_subclass_that_passes_on_its_arguments_has_its_base_classs_too():
    table = {"all": PassesAll, "positions": PassesPositions, "fixes": Fixes}
    build = frame.Registry([{"schedules": table}]).build
    built = build("schedule", {"use": "all", "size": 5, "extra": 2}, seed=7)
    assert (built.seed, built.options.size, built.extra) == (7, 5, 2)
    assert pickle.loads(pickle.dumps(built.options)) == Paths(size=5)
    assert built.options.path == Path.cwd() / "here"
    built = build("schedule", {"use": "positions", "extra": 4}, seed=8)
    assert (built.seed, built.options.size) == (8, 4)
    assert build("schedule", "fixes").factor == 2
    with pytest.raises(frame.FrameError, match="did you mean 'size'"):
        build("schedule", {"use": "all", "sise": 5}, seed=7)


def test_a_contract_names_its_kind_whatever_its_class_is_called():
    @frame.contract("schedule")
    class Pace(Protocol): ...

    def doubled(*, inner: frame.Factory[Pace]):
        return 2 * inner()(None)

    registry = frame.Registry([{"schedules": {"doubled": doubled, "mine": Constant}}])
    assert registry.build("schedule", {"use": "doubled", "inner": "mine"}) == 1


def reader(sure, task=None):
    return type(
        "Reader",
        (frame.Dataset,),
        {"task": task, "recognises": classmethod(lambda *_: sure), "__init__": _init, "sure": sure},
    )


def _init(self, *, path: Path): ...


def test_the_surest_dataset_reads_a_path(tmp_path):
    def chosen(task=None, **readers):
        return frame.open_data(tmp_path, task=task, plugins=[{"datasets": readers}]).sure

    assert chosen(a=reader(0.6), b=reader(True), c=reader(0.9)) is True
    assert chosen("x", a=reader(0.6, "x"), b=reader(0.9, "y")) == 0.6
    with pytest.raises(frame.FrameError, match="for the task 'y'"):
        chosen("x", a=reader(0.2, "x"), b=reader(0.9, "y"))
    with pytest.raises(frame.FrameError, match=r"data\.use=a or data\.use=b"):
        chosen(a=reader(0.8), b=reader(0.8))


def test_an_outside_logger_sees_the_start_and_each_step(toy_plugin, tmp_path):
    events = []
    logger = SimpleNamespace(
        frame_event=lambda event: events.append((event.name, dict(event.values)))
    )
    frame.run("toy", plugins=[toy_plugin, logger], out=tmp_path)
    assert [name for name, _ in events] == ["started", *(["step"] * 5 + ["epoch"]) * 3, "finished"]
    assert events[0][1]["train"]["epochs"] == 3
    steps = pd.DataFrame(values for name, values in events if name == "step")
    assert steps["step"].tolist() == list(range(1, 16))
    history = pd.read_csv(tmp_path / "history.csv")
    assert steps.groupby("epoch")["loss"].mean().tolist() == pytest.approx(history["loss"].tolist())


def test_progress_shows_in_a_notebook_and_not_in_a_log(monkeypatch, capsys):
    assert list(frame.track("ab", "letters")) == ["a", "b"]
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    list(frame.track("ab", "letters"))
    assert "letters" in capsys.readouterr().err


def test_use_takes_an_option_that_is_called_name():
    assert frame.use("timm", name="test_vit") == {"use": "timm", "name": "test_vit"}
    assert frame.use(name="linear") == {"use": "linear"}


def test_the_cache_is_the_systems_own_unless_it_is_moved(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert frame.cache_folder("a").is_relative_to(platformdirs.user_cache_path())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert frame.cache_folder("a") == tmp_path / "frame" / "a"


@pytest.mark.parametrize("threads", [1, 3])
def test_work_on_every_core_keeps_its_order_and_stops_at_an_error(threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    assert list(frame.on_every_core(abs, range(0, -50, -1))) == list(range(50))
    begun = []
    with pytest.raises(ZeroDivisionError):
        list(frame.on_every_core(lambda n: begun.append(n) or time.sleep(0.01 + 0 / n), range(999)))
    assert len(begun) < 999
