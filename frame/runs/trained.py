"""A finished run, opened from its folder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from frame.config.layers import Overrides, compose, override_keys
from frame.config.opening import choose_dataset, open_dataset, tell_problems
from frame.contracts.dataset import Dataset, Purpose
from frame.contracts.errors import FrameError
from frame.contracts.notes import keeping_notes
from frame.files import run_files as names
from frame.files.tensors import load_tensors
from frame.files.yaml_reader import Section, dump_yaml
from frame.registry.factory import Factory, validate_component
from frame.registry.plugins import Registry
from frame.registry.sources import Plugins
from frame.runs import folder as files
from frame.runs.answers import Batches, embeddings, ranking
from frame.runs.initial import start_from
from frame.runs.overriding import (
    APPLYING,
    READING,
    SCORING,
    forget_files,
    inference_of,
    require_applicable,
)
from frame.training.assemble import offer
from frame.training.hardware import choose_device, seeded
from frame.training.inference import evaluate, infer
from frame.training.precision import in_precision

NOTHING_SCORED = (
    "Nothing was scored: no held-out sample could be judged, for the reasons above. Check the"
    " data's labels and splits with `frame check`."
)

Data = str | Path | Dataset | Any
"""A path, a dataset from `Run.open`, or samples in memory, such as images or a DataFrame."""


class Run:
    """A trained model, with the recipe and the facts about its data. Get one from `frame.load`."""

    def __init__(self, folder: Path, registry: Registry, model: nn.Module | None = None) -> None:
        self.folder = folder
        self.registry = registry
        self._card = files.read_card(folder)
        self.recipe: dict[str, Any] = files.read_recipe(folder)
        self.facts: dict[str, Any] = self._card["facts"]
        self.shapes: dict[str, list[int]] = self._card["shapes"]
        self._offered = offer(self.facts, self.shapes, self.recipe["seed"], registry)
        # A plugin installed since then must not take over a name that the run used. One that is
        # not installed may come back under another name, as a notebook's does when it is saved.
        given = {plugin.name for plugin in registry.plugins if not plugin.version}
        registry.preferred = {
            (c["kind"], c["name"]): c["plugin"]
            for c in self._card["components"]
            if c["version"] or c["plugin"] in given or not given
        }
        if model is not None:
            self.model = model.eval()

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        return files.read_json(self.folder / names.METRICS)

    @property
    def paths(self) -> dict[str, str]:
        """The paths of the user's computer that the run was given, by key, such as `data.path`."""
        return files.read_separated(self.folder).paths

    @property
    def shareable_recipe(self) -> str:
        """The recipe as YAML that may be passed on, with `<KEY>` in place of each of `paths`."""
        return dump_yaml(files.read_separated(self.folder).recipe)

    @cached_property
    def model(self) -> nn.Module:
        return self._restored(self.recipe["model"], "auto")

    @property
    def fast_model(self) -> nn.Module:
        """The model in the fastest precision that the hardware has, with float32 outputs."""
        return self._hastened(self.model, "auto")

    def untrained(self) -> nn.Module:
        """The model as it was before the first step. It needs the weights that it started from."""
        with seeded(self.recipe["seed"]), keeping_notes(quietly=True):
            model = (build := self._factory("model", self.recipe["model"]))(**self._offered)
            if "init" in self.recipe:
                start_from(self.folder / self.recipe["init"], model, build, self._offered)
        return model.to(choose_device()).eval()

    def open(self, path: Data, overrides: Overrides = (), purpose: Purpose = "predict") -> Dataset:
        """The data at `path`, or with None the run's own, prepared as it was in training."""
        return self._open(path, self._composed(overrides, READING, path), purpose)

    def data_options(
        self, overrides: Overrides = (), path: str | Path | None = None
    ) -> dict[str, Any]:
        """The validated keys under `data`, for a job that reads the files at `path` itself."""
        data = self._composed(overrides, ("data",), path)["data"]
        with suppress(FrameError):  # No dataset need recognise them.
            choose_dataset(self.registry, data)
        data.leftovers.add("path")
        return self._factory("dataset", data, "data").dump()

    def evaluate(self, data: Data = None, overrides: Overrides = ()) -> dict[str, dict[str, float]]:
        """Metrics by split, on `data` or else on the run's own. The folder is left as it is."""
        recipe = self._composed(overrides, SCORING, data)
        evaluator = self._factory("evaluator", recipe.get("evaluator")).given(**self._offered)
        model, loading = self._prepared(recipe, overrides, "fp32")
        if metrics := evaluate(model, self._open(data, recipe, "evaluate"), evaluator, **loading):
            return metrics
        raise FrameError(NOTHING_SCORED)

    def embed(self, path: Data, overrides: Overrides = ()) -> dict[str, np.ndarray]:
        """The array `embedding`, and the samples' names under the dataset's words, as `path`."""
        return embeddings(*self._outputs(path, overrides))

    def predict(
        self, path: Data, overrides: Overrides = (), top: int | None = None
    ) -> pd.DataFrame:
        """Each sample's `top` classes, with their rank and probability, under the user's names.

        By default those are 30, or all where the model scores each class apart from the others.
        """
        if top is not None and top < 1:
            raise FrameError(f"top is how many classes to give, and cannot be {top}")
        dataset, batches = self._outputs(path, overrides)
        return ranking(dataset, batches, self.facts.get("labels", ()), top)

    def input_files(self, path: Data, overrides: Overrides = ()) -> Iterator[Path]:
        """The files that `embed`, `predict` or `evaluate` would read, for `check_output`."""
        recipe = self._composed(overrides, SCORING, path)
        yield from self.registry.files
        yield from (Path(each) for each in recipe["data"].values() if isinstance(each, str))
        with keeping_notes(quietly=True):
            dataset = self._open(path, recipe, "predict")
        yield from dataset.input_files()

    def _composed(self, overrides: Overrides, allowed: Sequence[str], path: Data) -> Section:
        require_applicable(overrides, allowed)
        if isinstance(path, Dataset) and any(
            k.startswith(READING) for k in override_keys(overrides)
        ):
            raise FrameError("this dataset is already open; give its options to `Run.open`")
        on_disk = Path(path) if isinstance(path, str | PathLike) else None
        recipe = compose(self.registry, files.read_recipe(self.folder), overrides, data=on_disk)
        if not isinstance(recipe.get("data"), Section):
            raise FrameError("data: expected a map of keys")
        if type(recipe.get("seed")) is not int or not 0 <= recipe["seed"] < 2**32:
            raise FrameError("seed: should be a whole number from 0")
        return recipe

    def _open(self, path: Data, recipe: Section, purpose: Purpose) -> Dataset:
        if isinstance(path, Dataset):
            return path
        if path is None or isinstance(path, str | PathLike):
            dataset = self._from_files(path, recipe, purpose)
        elif purpose == "predict":
            forget_files(recipe["data"])
            factory = self._factory("dataset", recipe["data"], "data")
            options = factory.given(registry=self.registry, seed=recipe["seed"]).group()
            dataset = factory.entry.load().of_samples(path, options, self.facts)
        else:
            raise FrameError("samples in memory have no splits to score; give a path")
        tell_problems(dataset)
        return dataset

    def _from_files(self, path: Any, recipe: Section, purpose: Purpose) -> Dataset:
        data = recipe["data"]
        if path is not None and Path(path).absolute() != Path(self.recipe["data"].get("path", "")):
            forget_files(data)
        try:
            choose_dataset(self.registry, data)
        except FrameError as error:
            if data["use"] not in [entry.name for entry in self.registry.entries("dataset")]:
                self._factory("dataset", data, "data")
            hint = "; say where the data is now with --data" if path is None else ""
            raise FrameError(f"{error}{hint}") from error
        has_split = purpose == "evaluate" and (self.folder / names.SPLIT).exists()
        seen = files.read_split(self.folder) if has_split else None
        factory = self._factory("dataset", data, "data")
        seed = recipe.get("split_seed", recipe["seed"])
        return open_dataset(factory, self.registry, purpose, seed, self.facts, seen)

    def _prepared(
        self, recipe: Section, overrides: Overrides, precision: str
    ) -> tuple[nn.Module, dict[str, Any]]:
        """The model as the overrides have it, and the arguments of `infer`."""
        settings = inference_of(recipe)
        changed = any(key.startswith(("model", "train.device")) for key in override_keys(overrides))
        model = self._restored(recipe.get("model"), settings.device) if changed else self.model
        model = self._hastened(model, settings.precision or precision)
        loading = {"batch_size": settings.eval_batch, "workers": settings.workers}
        return model, loading | {"registry": self.registry}

    def _hastened(self, model: nn.Module, precision: str) -> nn.Module:
        exact = self._card["float32"] or self.recipe["train"].get("precision") == "fp32"
        return in_precision(model, "fp32" if exact and precision == "auto" else precision)

    def _restored(self, spec: Any, device: str) -> nn.Module:
        factory = self._factory("model", spec)
        with torch.random.fork_rng([]):
            model = factory(**{**self._offered, "restoring": True})
        try:
            model.load_state_dict(load_tensors(self.folder / names.WEIGHTS)[0])
        except RuntimeError as error:
            raise FrameError(
                f"{self.folder}: the weights do not fit the recipe: {error}"
            ) from error
        return model.to(choose_device(device)).eval()

    def _outputs(self, path: Data, overrides: Overrides) -> tuple[Dataset, Batches]:
        recipe = self._composed(overrides, APPLYING, path)
        model, loading = self._prepared(recipe, overrides, "auto")
        dataset = self._open(path, recipe, "predict")
        return dataset, infer(model, dataset, **loading)

    def _factory(self, kind: str, spec: Any, key: str = "") -> Factory[Any]:
        try:
            return validate_component(self.registry, kind, spec, key)
        except FrameError as error:
            present = {plugin.name for plugin in self.registry.plugins if not plugin.error}
            advice = [
                f"{self.folder} uses the {each['kind']} '{each['name']}' from {each['plugin']}; "
                + (
                    f"run: pip install {each['plugin']}=={each['version']}"
                    if each["version"]
                    else f"add --plugin {each['plugin']}.py"
                )
                for each in self._card["components"]
                if each["plugin"] not in present and f"{each['name']}'" in str(error)
            ]
            raise FrameError("\n".join(advice) or str(error)) from error


def load(folder: str | Path, *, plugins: Plugins = ()) -> Run:
    """Open a finished run, or fetch one such as `hf-hub:OWNER/NAME`. Nothing in it is executed."""
    folder = (registry := Registry(plugins)).fetched(Path(folder))
    if not (folder / names.CARD).is_file():
        like_an_id = len(folder.parts) == 2 and not folder.exists()
        hint = f"; a hub's model is written hf-hub:{folder.as_posix()}" * like_an_id
        raise FrameError(f"{folder} is not a run folder: it has no {names.CARD}{hint}")
    if not (folder / names.WEIGHTS).is_file():
        raise FrameError(f"{folder} has no {names.WEIGHTS}; finish it with `frame run --resume`")
    run = Run(folder, registry)
    run.model  # noqa: B018 - a missing plugin is reported now, and not at first use
    return run
