"""Pictures of what a model does, chosen by what its batch and its outputs hold."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

import frame
from frame_plugins.reports.pictures import encode, with_attention, with_kept
from frame_plugins.reports.views import device_of, is_image, with_views

RANKS = 5
PER_INDIVIDUAL = 4
NAMES = {"rgb": "colour", "nir": "near infrared"}
LEGENDS = {
    "high-pass": "The high-pass keeps edges and fine pattern.",
    "mix": "The mix restores a random part of the spectrum, as in training.",
    "attention": "Attention is brightest where the class token looks most.",
    "kept": "Dark patches are those that the selector dropped.",
}


@dataclass
class Tile:
    caption: str
    image: str | None
    right: bool | None = None


@dataclass
class Example:
    title: str
    tiles: list[Tile]
    ranking: list[tuple[str, float, bool]] = field(default_factory=list)
    """Each class's name, its probability, and whether it is the recorded one."""


@dataclass
class Panel:
    title: str
    legend: str
    examples: list[Example]


def illustrate(run: frame.Run, dataset: frame.Dataset, count: int, gallery: int) -> list[Panel]:
    """Panels on `count` samples, drawn by chance from the test split, or else from another."""
    splits = dataset.splits()
    split = min(splits, key=lambda name: (name != "test", name == "train"))
    order = np.random.default_rng(run.recipe["seed"]).permutation(splits[split])
    labels = dataset.table.get(dataset.label_column, [""] * len(dataset))
    samples = _Samples(run, dataset, split, np.asarray(labels, dtype=str))
    pool = samples.by_label(order)
    with _undisturbed(run):
        return list(samples.panels(pool, count, gallery)) if count else []


@dataclass
class _Samples:
    run: frame.Run
    dataset: frame.Dataset
    split: str
    labels: np.ndarray

    def by_label(self, order: np.ndarray) -> list[list[int]]:
        """The rows of each label. Labels with several rows come first, as they can match."""
        groups: dict[str, list[int]] = {}
        for row in order:
            groups.setdefault(self.labels[row], []).append(int(row))
        named = [rows for label, rows in groups.items() if label]
        return sorted(named, key=lambda rows: len(rows) < 2) or [[int(row)] for row in order]

    def panels(self, groups: list[list[int]], count: int, gallery: int) -> Iterator[Panel]:
        shown = _dealt(groups[:count])[:count]
        read = list(self._infer(shown, len(shown)))
        if not read:
            return
        plain, batch = read[0]
        classes = self.run.facts.get("labels", [])
        # Individuals that are scored were mostly never trained on, so their logits say nothing.
        classifies = (
            self.dataset.task != "reid"
            and "logits" in plain
            and plain["logits"].shape[1:] == (len(classes),)
        )
        yield self._inside(batch, plain["logits"] if classifies else None)
        if not classifies and "embedding" in plain:
            enough = max(count, gallery // PER_INDIVIDUAL)
            others = [row for row in _dealt(groups[:enough]) if row not in shown]
            read += self._infer(others[: max(0, gallery - len(shown))], 16)
            yield self._matches(read, len(batch["index"]))

    def _inside(self, batch: frame.Batch, logits: Tensor | None) -> Panel:
        photo = {"rgb": "photo"} if self.dataset.task == "reid" else NAMES
        images = {photo.get(key, key): value for key, value in batch.items() if is_image(value)}
        outputs, batch, views = with_views(self.run, batch)
        images |= views | _overlays(outputs, batch, getattr(self.run.model, "grid", None))
        examples = [
            Example(
                self._title(row),
                [Tile(caption, encode(stack[at])) for caption, stack in images.items()],
                [] if logits is None else self._ranking(logits[at], row),
            )
            for at, row in enumerate(batch["index"].tolist())
        ]
        legend = [f"{len(examples)} samples of '{self.split}', drawn by chance."]
        legend += [text for word, text in LEGENDS.items() if any(word in name for name in images)]
        if logits is not None:
            legend.append("The bars are the model's best answers; ✓ marks the recorded one.")
        return Panel("What the model sees", " ".join(legend), examples)

    def _ranking(self, logits: Tensor, row: int) -> list[tuple[str, float, bool]]:
        scores, best = logits.softmax(0).topk(min(RANKS, len(logits)))
        names = [str(self.run.facts["labels"][number]) for number in best]
        return [(n, float(s), n == self.labels[row]) for n, s in zip(names, scores, strict=True)]

    def _matches(self, read: list[tuple[frame.Batch, frame.Batch]], queries: int) -> Panel:
        unit = F.normalize(torch.cat([outputs["embedding"].flatten(1) for outputs, _ in read]))
        rows = torch.cat([batch["index"] for _, batch in read]).tolist()
        key = next((key for key, value in read[0][1].items() if is_image(value)), None)
        photos = [encode(image) for _, batch in read for image in batch[key]] if key else None
        similarity = (unit[:queries] @ unit.T).fill_diagonal_(-torch.inf)
        examples = []
        for query, scores in enumerate(similarity):
            own = self.labels[rows[query]]
            tiles = [Tile("query", photos[query] if photos else None)]
            for at in scores.topk(min(RANKS, len(rows) - 1)).indices.tolist():
                label = self.labels[rows[at]]
                right = bool(label == own) if own else None
                tiles.append(
                    Tile(f"{label} · {scores[at]:.2f}", photos[at] if photos else None, right)
                )
            examples.append(Example(self._title(rows[query]), tiles))
        total = len(self.dataset.splits()[self.split])
        legend = (
            f"The nearest by cosine similarity among {len(rows):,} of the {total:,} samples of"
            f" '{self.split}'. ✓ marks the same {self.dataset.label_column}."
        )
        if len(rows) < total:
            legend += " The scores above use all of them, which is harder."
        return Panel("Ranked matches", legend, examples)

    def _infer(self, rows: list[int], size: int) -> Iterator[tuple[frame.Batch, frame.Batch]]:
        return frame.infer(self.run.model, self.dataset, rows, batch_size=size, workers=0)

    def _title(self, row: int) -> str:
        name = self.dataset.table.get(self.dataset.id_column)
        where = f"row {row}" if name is None else f"{self.dataset.id_column} {name.iat[row]}"
        return f"{self.labels[row]} ({where})" if self.labels[row] else where


def _overlays(outputs: frame.Batch, batch: frame.Batch, grid: frame.Grid | None) -> frame.Batch:
    """`attention` and `kept` are drawn on the first image, and `KEY_kept` on the image KEY."""
    keys = [key for key, value in batch.items() if is_image(value)]
    if grid is None or not keys:
        return {}
    wanted = [
        ("attention", "attention", keys[0], with_attention),
        ("kept tokens", "kept", keys[0], with_kept),
        *((f"kept of {NAMES.get(key, key)}", f"{key}_kept", key, with_kept) for key in keys),
    ]
    return {
        caption: torch.stack(
            [draw(*each, grid) for each in zip(batch[key], outputs[output], strict=True)]
        )
        for caption, output, key, draw in wanted
        if output in outputs
    }


def _dealt(groups: list[list[int]]) -> list[int]:
    """The first row of every group, then the second of every group, and so on."""
    turns = range(max(map(len, groups)))
    return [rows[turn] for turn in turns for rows in groups if turn < len(rows)]


@contextmanager
def _undisturbed(run: frame.Run) -> Iterator[None]:
    """Seed torch, and afterwards put the random generators and the model's mode back."""
    device = device_of(run.model)
    python, numpy = random.getstate(), np.random.get_state()
    modes = {module: module.training for module in run.model.modules()}
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.default_generator.manual_seed(run.recipe["seed"])
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        for module, training in modes.items():
            module.training = training
