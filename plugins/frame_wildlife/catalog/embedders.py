"""The model of a catalogue: a run, or a pretrained backbone, as files that the catalogue keeps."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import safetensors.torch
from torch import Tensor, nn

import frame
from frame_wildlife.catalog.kept_runs import RUN_FILES
from frame_wildlife.catalog.store import ModelStamp, Store
from frame_wildlife.nn.patch_reader import DEFAULT_BACKBONE
from frame_wildlife.photos.photos import Photos

WEIGHTS = "model.safetensors"
BACKBONE_CARD = "backbone.json"
DEFAULT_SIZE = 140
"""The marks read the fine detail. At 224 px the embedding is dearer, and adds little."""
PICTURES_AT_ONCE = 2048
SHOWN = 10


class SavedModel(NamedTuple):
    stamp: ModelStamp
    files: Mapping[str, bytes]
    plugins: frame.Plugins = ()
    """Those that its run was opened with."""

    @classmethod
    def of_catalog(cls, catalog: Store) -> "SavedModel | None":
        with catalog.transaction(writing=False):
            stamp = catalog.model()
            return stamp and cls(stamp, catalog.model_files())

    @classmethod
    def of(cls, run: frame.Run | str | Path | None, plugins: frame.Plugins) -> "SavedModel":
        """A run, or else the pretrained backbone."""
        if run is None:
            return cls._pretrained(plugins)
        # Loading it here makes any error name the user's folder, and not a copy.
        run = run if isinstance(run, frame.Run) else frame.load(run, plugins=plugins)
        files = {name: (run.folder / name).read_bytes() for name in RUN_FILES}
        saved = cls._stamped(f"the run {run.folder.resolve().name}", files)
        return saved._replace(plugins=run.registry.sources)

    @classmethod
    def _pretrained(cls, plugins: frame.Plugins) -> "SavedModel":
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
    def __init__(self, card: Mapping, plugins: frame.Plugins, restoring: bool) -> None:
        super().__init__()
        self.backbone = frame.Registry(plugins).build(
            "backbone", card["backbone"], channels=3, size=(card["size"],) * 2, restoring=restoring
        )

    def forward(self, batch: frame.Batch) -> dict[str, Tensor]:
        return {"embedding": self.backbone(batch["rgb"])}


class Embedder:
    """Opens photos as its model wants them, and embeds them. Get one from `load_embedder`.

    Without a `run`, the model is a pretrained backbone.
    """

    def __init__(self, saved: SavedModel, run: frame.Run | None, plugins: frame.Plugins) -> None:
        self.stamp, self.files, self.run, self.plugins = saved.stamp, saved.files, run, plugins
        self.pretrained = run is None

    @cached_property
    def model(self) -> nn.Module:
        if self.run:
            return self.run.fast_model
        model = Pretrained(json.loads(self.files[BACKBONE_CARD]), self.plugins, restoring=True)
        model.load_state_dict(safetensors.torch.load(self.files[WEIGHTS]))
        return frame.accelerated(model)

    def open(self, path: str | Path, overrides: frame.Overrides = ()) -> Photos:
        keys = frame.override_keys(overrides)
        for key in keys:
            if key in ("data.path", "data.size", "seed"):
                raise frame.FrameError(
                    f"'{key}': expected data.KEY=VALUE, an option for reading the photos other"
                    " than their path and size"
                )
        if self.run is None:
            size = json.loads(self.files[BACKBONE_CARD])["size"]
            dataset = frame.open_data(path, overrides, task="reid", plugins=self.plugins, size=size)
            filtered = [each for each in dataset.problems if each.filtered]
            for problem in [*(e for e in dataset.problems if not e.filtered), *filtered[:SHOWN]]:
                frame.note(f"{'Skipped' if problem.skipped else 'Kept'} {problem}")
            if len(filtered) > SHOWN:
                frame.note(f"Skipped {len(filtered) - SHOWN:,} more for such reasons.")
        else:
            # The names of the training table's columns would misread any other table.
            if self.run.recipe["data"].get("columns") and "data.columns" not in keys:
                overrides = (
                    {"data.columns": None, **overrides}
                    if isinstance(overrides, Mapping)
                    else ["data.columns=null", *overrides]
                )
            dataset = self.run.open(path, overrides)
        if not isinstance(dataset, Photos):
            raise frame.FrameError(
                f"{self.stamp.description} does not read photos of individuals; give --model a"
                " re-identification run, such as one of adafreq"
            )
        return dataset

    def embed(self, dataset: frame.Dataset, rows: Sequence[int]) -> Iterator[dict[int, np.ndarray]]:
        """Unit vectors by row, a batch at a time. The engine names the rows it cannot read."""
        for outputs, batch in frame.infer(self.model, dataset, rows) if rows else ():
            if "embedding" not in outputs or not outputs["embedding"].isfinite().all():
                raise frame.FrameError(
                    f"{self.stamp.description} gives no finite 'embedding'; choose another --model"
                )
            vectors = nn.functional.normalize(outputs["embedding"]).numpy()
            yield dict(zip(batch["index"].tolist(), vectors, strict=True))

    def embed_pictures(self, jpegs: Sequence[bytes]) -> list[np.ndarray]:
        """Of pictures that each show one animal."""
        vectors: dict[int, np.ndarray] = {}
        locates = self.run and self.run.recipe["data"].get("locator")
        with TemporaryDirectory(prefix="frame-photos-") as folder:
            for at, jpeg in enumerate(jpegs):
                Path(folder, f"{at}.jpg").write_bytes(jpeg)
            # A run's own locator may miss the animal, and then the whole picture must do.
            for overrides in [(), ("data.locator=null",)][: 2 if locates else bool(jpegs)]:
                if len(vectors) < len(jpegs):
                    dataset = self.open(folder, overrides)
                    numbers = [int(Path(path).stem) for path in dataset.table["path"]]
                    first = {at: row for row, at in reversed([*enumerate(numbers)])}
                    rows = sorted(row for at, row in first.items() if at not in vectors)
                    for batch in self.embed(dataset, rows):
                        vectors |= {numbers[row]: vector for row, vector in batch.items()}
        return [vectors[at] for at in range(len(jpegs))]


def embed_kept(store: Store, embedder: Embedder, photos: Sequence[str]) -> dict[str, np.ndarray]:
    """From the catalogue's own copies, since the originals may have moved."""
    for photo in store.wanted(photos):
        store.image(photo)  # This names a damaged one, and says how to mend it.
    vectors = []
    for start in range(0, len(photos), PICTURES_AT_ONCE):
        some = photos[start : start + PICTURES_AT_ONCE]
        vectors += embedder.embed_pictures([store.picture(photo) for photo in some])
    return dict(zip(photos, vectors, strict=True))


def change_model(store: Store, saved: SavedModel, plugins: frame.Plugins) -> int:
    """It counts the photos that were embedded again."""
    photos = list(store.identities())
    if (own := store.model()) and own.fingerprint == saved.stamp.fingerprint:
        with suppress(frame.FrameError):  # Damaged embeddings are made again.
            store.embeddings(sorted(set(photos) - set(store.unembedded(named=False))))
            return 0
    with load_embedder(saved, plugins) as embedder:
        store.set_model(saved.stamp, saved.files, embed_kept(store, embedder, photos))
    return len(photos)


@contextmanager
def load_embedder(saved: SavedModel, plugins: frame.Plugins) -> Iterator[Embedder]:
    if BACKBONE_CARD in saved.files:
        yield Embedder(saved, None, plugins)
        return
    with TemporaryDirectory(prefix="frame-model-") as folder:
        for name in RUN_FILES:
            Path(folder, name).write_bytes(saved.files[name])
        yield Embedder(saved, frame.load(folder, plugins=saved.plugins or plugins), plugins)
