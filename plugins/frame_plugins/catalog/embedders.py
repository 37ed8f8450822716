"""The model of a catalogue: a run, or a pretrained backbone, as files that the catalogue keeps."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

import frame
from frame_plugins.catalog.store import Catalog, ModelStamp
from frame_plugins.datasets.photos.base import PhotoDataset

WEIGHTS = "model.safetensors"
RUN_FILES = ("recipe.yaml", "model.json", WEIGHTS)
BACKBONE_CARD = "backbone.json"
DEFAULT_BACKBONE = {"use": "timm", "name": "facebook/dinov2-small"}
DEFAULT_SIZE = 224


class SavedModel(NamedTuple):
    stamp: ModelStamp
    files: Mapping[str, bytes]

    @classmethod
    def of_catalog(cls, catalog: Catalog) -> "SavedModel | None":
        with catalog.transaction(writing=False):
            stamp = catalog.model()
            return stamp and cls(stamp, catalog.model_files())

    @classmethod
    def of_run(cls, folder: Path, plugins: Sequence[Path]) -> "SavedModel":
        frame.load(folder, plugins=plugins)  # Its errors name the user's folder, and not a copy.
        files = {name: (folder / name).read_bytes() for name in RUN_FILES}
        return cls._stamped(f"the run {folder.resolve().name}", files)

    @classmethod
    def pretrained(cls, plugins: Sequence[Path]) -> "SavedModel":
        card = {"backbone": DEFAULT_BACKBONE, "size": DEFAULT_SIZE}
        weights = Pretrained(card, plugins, restoring=False).state_dict()
        files = {
            BACKBONE_CARD: json.dumps(card).encode(),
            WEIGHTS: safetensors.torch.save({k: v.contiguous() for k, v in weights.items()}),
        }
        return cls._stamped(f"the pretrained {DEFAULT_BACKBONE['name']}", files)

    @classmethod
    def _stamped(cls, name: str, files: Mapping[str, bytes]) -> "SavedModel":
        digest = sha256(b"".join(sha256(files[each]).digest() for each in sorted(files)))
        return cls(ModelStamp(digest.hexdigest(), f"{name} ({digest.hexdigest()[:8]})"), files)


class Pretrained(nn.Module):
    def __init__(self, card: Mapping, plugins: Sequence[Path], restoring: bool) -> None:
        super().__init__()
        self.size = card["size"]
        self.backbone = frame.Registry(plugins).build(
            "backbone", card["backbone"], channels=3, size=(self.size,) * 2, restoring=restoring
        )

    def forward(self, batch: frame.Batch) -> dict[str, Tensor]:
        return {"embedding": self.backbone(batch["rgb"])}


class Embedder:
    """Opens photos as its model wants them, and embeds them. Get one from `load_embedder`."""

    def __init__(
        self, stamp: ModelStamp, source: "frame.Run | Pretrained", plugins: Sequence[Path]
    ) -> None:
        self.stamp, self.source, self.plugins = stamp, source, plugins

    def open(self, path: Path, overrides: Sequence[str] = ()) -> PhotoDataset:
        for override in overrides:
            if not re.match(r"data\.(?!(path|size)\s*=)", override):
                raise frame.FrameError(
                    f"'{override}': expected data.KEY=VALUE, an option for reading the photos other"
                    " than their path and size"
                )
        if isinstance(self.source, Pretrained):
            dataset = frame.open_data(
                path, overrides, task="reid", plugins=self.plugins, size=self.source.size
            )
            for problem in dataset.problems:
                frame.note(f"{'Skipped' if problem.skipped else 'Kept'} {problem}")
        else:
            # The names of the training table's columns would misread any other table.
            forgotten = ["data.columns=null"] if "columns" in self.source.recipe["data"] else []
            dataset = self.source.open(path, [*forgotten, *overrides])
        if not isinstance(dataset, PhotoDataset):
            raise frame.FrameError(
                f"{self.stamp.description} does not read photos of individuals; give --model a"
                " re-identification run, such as one of adafreq"
            )
        return dataset

    def embed(
        self, dataset: frame.Dataset, rows: Sequence[int] | None = None
    ) -> Iterator[dict[int, np.ndarray]]:
        """Unit vectors by row, a batch at a time. The engine names the rows it cannot read."""
        model = self.source if isinstance(self.source, Pretrained) else self.source.model
        for outputs, batch in frame.infer(model, dataset, rows):
            if "embedding" not in outputs or not outputs["embedding"].isfinite().all():
                raise frame.FrameError(
                    f"{self.stamp.description} gives no finite 'embedding'; choose another --model"
                )
            vectors = nn.functional.normalize(outputs["embedding"]).numpy()
            yield dict(zip(batch["index"].tolist(), vectors, strict=True))


@contextmanager
def load_embedder(saved: SavedModel, plugins: Sequence[Path]) -> Iterator[Embedder]:
    if BACKBONE_CARD in saved.files:
        model = Pretrained(json.loads(saved.files[BACKBONE_CARD]), plugins, restoring=True)
        model.load_state_dict(safetensors.torch.load(saved.files[WEIGHTS]))
        yield Embedder(saved.stamp, model.cuda() if torch.cuda.is_available() else model, plugins)
        return
    with TemporaryDirectory(prefix="frame-model-") as folder:
        for name in RUN_FILES:
            Path(folder, name).write_bytes(saved.files[name])
        yield Embedder(saved.stamp, frame.load(folder, plugins=plugins), plugins)
