"""A finished run, opened from its folder."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from frame import folder as files
from frame.assemble import offer
from frame.checkpoint import load_tensors
from frame.dataset import Dataset, Purpose
from frame.errors import FrameError
from frame.factory import Factory, validate_component
from frame.hardware import choose_device
from frame.inference import evaluate, infer
from frame.notes import note
from frame.opening import choose_dataset, open_dataset, tell_problems
from frame.recipe import Overrides, compose
from frame.registry import Registry
from frame.yaml_reader import Section, read_yaml


class Run:
    """A trained model, with the recipe and the facts about its data. Get one from `frame.load`."""

    def __init__(self, folder: Path, registry: Registry, model: nn.Module | None = None) -> None:
        self.folder = folder
        self.registry = registry
        self._card = files.read_card(folder)
        self.recipe: dict[str, Any] = read_yaml(folder / files.RECIPE)
        self.facts: dict[str, Any] = self._card["facts"]
        self.shapes: dict[str, list[int]] = self._card["shapes"]
        self._offered = offer(self.facts, self.shapes, self.recipe["seed"], registry)
        # A plugin installed since then must not take over a name that the run used.
        registry.preferred = {(c["kind"], c["name"]): c["plugin"] for c in self._card["components"]}
        if model is not None:
            self.model = model.eval()

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        return files.read_json(self.folder / files.METRICS)

    @cached_property
    def model(self) -> nn.Module:
        factory = self._factory("model", self.recipe["model"])
        with torch.random.fork_rng([]):
            model = factory(**{**self._offered, "restoring": True})
        try:
            model.load_state_dict(load_tensors(self.folder / files.WEIGHTS)[0])
        except RuntimeError as error:
            raise FrameError(
                f"{self.folder}: the weights do not fit the recipe: {error}"
            ) from error
        return model.to(choose_device()).eval()

    def open(
        self, path: str | Path | None, overrides: Overrides = (), purpose: Purpose = "predict"
    ) -> Dataset:
        """The data at `path`, or else the run's own, prepared as it was in training."""
        recipe = compose(self.registry, self.folder / files.RECIPE, overrides, data=path)
        if path is not None and Path(path).absolute() != Path(self.recipe["data"].get("path", "")):
            _forget_files(recipe["data"])
        try:
            choose_dataset(self.registry, recipe["data"])
        except FrameError as error:
            if recipe["data"]["use"] not in [e.name for e in self.registry.entries("dataset")]:
                self._factory("dataset", recipe["data"])
            hint = "; say where the data is now with --data" if path is None else ""
            raise FrameError(f"{error}{hint}") from error
        has_split = purpose == "evaluate" and (self.folder / files.SPLIT).exists()
        seen = files.read_split(self.folder) if has_split else None
        factory = self._factory("dataset", recipe["data"])
        dataset = open_dataset(factory, self.registry, purpose, recipe["seed"], self.facts, seen)
        tell_problems(dataset)
        return dataset

    def evaluate(
        self, data: str | Path | None = None, overrides: Overrides = ()
    ) -> dict[str, dict[str, float]]:
        """Metrics by split, on `data` or else on the run's own. The folder is left as it is."""
        dataset = self.open(data, overrides, "evaluate")
        recipe = compose(self.registry, self.folder / files.RECIPE, overrides)
        evaluator = self._factory("evaluator", recipe["evaluator"]).given(**self._offered)
        return evaluate(self.model, dataset, evaluator, **self._loading())

    def embed(self, path: str | Path, overrides: Overrides = ()) -> dict[str, np.ndarray]:
        """The array `embedding`, and the samples' names under the dataset's word, as `path`."""
        dataset = self.open(path, overrides)
        rows, embeddings = map(torch.cat, zip(*self._outputs(dataset, "embedding"), strict=True))
        names = dataset.table[dataset.id_column].to_numpy()[rows.numpy()].astype(str)
        return {dataset.id_column: names, "embedding": embeddings.numpy()}

    def predict(self, path: str | Path, overrides: Overrides = (), top: int = 30) -> pd.DataFrame:
        """Each sample's `top` classes, with their rank and probability, under the user's names."""
        dataset = self.open(path, overrides)
        labels = np.array(self.facts.get("labels", ()), dtype=object)
        best = [
            (rows, *logits.softmax(1).topk(min(top, logits.shape[1])))
            for rows, logits in self._outputs(dataset, "logits")
        ]
        rows, probability, classes = (torch.cat(each).numpy() for each in zip(*best, strict=True))
        repeated = rows.repeat(classes.shape[1])
        table = pd.DataFrame(
            {
                dataset.id_column: dataset.table[dataset.id_column].to_numpy()[repeated],
                "rank": np.tile(np.arange(1, classes.shape[1] + 1), len(rows)),
                dataset.label_column: labels[classes.ravel()] if len(labels) else classes.ravel(),
                "probability": probability.ravel(),
            }
        )
        return table.join(dataset.remarks().iloc[repeated].reset_index(drop=True))

    def _outputs(self, dataset: Dataset, name: str) -> Iterator[tuple[Tensor, Tensor]]:
        batch = None
        for outputs, batch in infer(self.model, dataset, **self._loading()):
            if name not in outputs:
                raise FrameError(f"this model gives no '{name}', only {', '.join(outputs)}")
            yield batch["index"], outputs[name]
        if batch is None:
            raise FrameError("the data has no usable sample")

    def _loading(self) -> dict[str, Any]:
        return {"batch_size": self.recipe["train"]["eval_batch"], "registry": self.registry}

    def _factory(self, kind: str, spec: Any) -> Factory[Any]:
        try:
            return validate_component(self.registry, kind, spec)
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


def _forget_files(data: Section) -> None:
    """Other files that the run's recipe names belong to its own data, and not to new data."""
    for key, value in list(data.items()):
        if data.origins[key].layer == 0 and isinstance(value, str) and Path(value).is_absolute():
            note(f"The run's data.{key} ({value}) is not used here; give it again if it applies.")
            del data[key]


def load(folder: str | Path, *, plugins: Iterable[str | Path] = ()) -> Run:
    """Open a finished run, with no network. Nothing in the folder is ever executed."""
    folder = Path(folder)
    if not (folder / files.CARD).is_file():
        raise FrameError(f"{folder} is not a run folder: it has no {files.CARD}")
    if not (folder / files.WEIGHTS).is_file():
        raise FrameError(f"{folder} has no {files.WEIGHTS}; finish it with `frame run --resume`")
    run = Run(folder, Registry(plugins))
    run.model  # noqa: B018 - a missing plugin is reported now, and not at first use
    return run
