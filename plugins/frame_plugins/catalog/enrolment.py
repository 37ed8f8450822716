"""Adding named photos to a catalogue, and embedding all of it again with another model."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import frame
from frame_plugins.catalog.embedders import Embedder, SavedModel, load_embedder
from frame_plugins.catalog.intake import take_in
from frame_plugins.catalog.store import Catalog, Sighting, open_catalog

CONFLICTS_SHOWN = 10
PICTURES_AT_ONCE = 2048


def enroll(
    file: Path, path: Path, run: Path | None, overrides: Sequence[str], plugins: Sequence[Path]
) -> str:
    if not path.exists():
        raise frame.FrameError(f"no such file or folder: {path}")
    saved = SavedModel.of_run(run, plugins) if run else _own_model(file)
    saved = saved or SavedModel.pretrained(plugins)
    with load_embedder(saved, plugins) as embedder:
        dataset = embedder.open(path, overrides)
        if not dataset.table["identity"].astype(bool).any():
            raise frame.FrameError(
                f"no photo in {path} has a name; put each individual's photos in a folder of its"
                " own, or list them in a table with the columns path and identity"
            )
        with open_catalog(file, create=True) as catalog:
            with catalog.transaction():
                if catalog.model() is None:
                    catalog.set_model(saved.stamp, saved.files, {})
                catalog.require_model(saved.stamp)
            return _name(catalog, take_in(catalog, embedder, dataset), f"enroll {path}")


def reembed(file: Path, run: Path | None, plugins: Sequence[Path]) -> str:
    with open_catalog(file) as catalog:
        saved = SavedModel.of_run(run, plugins) if run else SavedModel.pretrained(plugins)
        if (own := catalog.model()) and own.fingerprint == saved.stamp.fingerprint:
            return f"{file} already uses {own.description}."
        photos = list(catalog.identities())
        vectors: dict[str, np.ndarray] = {}
        with load_embedder(saved, plugins) as embedder:
            for start in range(0, len(photos), PICTURES_AT_ONCE):
                vectors |= _embed_kept(catalog, embedder, photos[start : start + PICTURES_AT_ONCE])
        catalog.set_model(saved.stamp, saved.files, vectors)
    return f"Embedded {len(vectors):,} photos with {saved.stamp.description}."


def _own_model(file: Path) -> SavedModel | None:
    if not file.exists():
        return None
    with open_catalog(file, create=True) as catalog:
        return SavedModel.of_catalog(catalog)


def _name(catalog: Catalog, sightings: Sequence[Sighting], summary: str) -> str:
    """Name the photos that have no name yet. One that has keeps it: someone may have mended it."""
    labelled = [each for each in sightings if each.identity]
    with catalog.transaction():
        names = catalog.identities()
        for each in labelled:
            names[each.photo] = names[each.photo] or each.identity
        added = catalog.name(names, summary)

    if unlabelled := len(sightings) - len(labelled):
        frame.note(
            f"{unlabelled:,} photos have no name and are not enrolled; `frame identify` them."
        )
    if conflicts := [each for each in labelled if names[each.photo] != each.identity]:
        frame.note(
            f"{len(conflicts):,} photos are enrolled under another name, and keep it;"
            " `frame confirm` changes a name:"
        )
        for each in conflicts[:CONFLICTS_SHOWN]:
            frame.note(f"  {each.path} is '{names[each.photo]}', not '{each.identity}'")
    return (
        f"Enrolled {added:,} photos; {len(labelled) - added:,} were there already."
        f" {catalog.census()}"
    )


def _embed_kept(
    catalog: Catalog, embedder: Embedder, photos: Sequence[str]
) -> dict[str, np.ndarray]:
    """From the catalogue's own copies, since the originals may have moved."""
    with TemporaryDirectory(prefix="frame-photos-") as folder:
        for at, photo in enumerate(photos):
            Path(folder, f"{at}.jpg").write_bytes(catalog.picture(photo))
        dataset = embedder.open(Path(folder))
        order = [photos[int(Path(path).stem)] for path in dataset.table["path"]]
        return {order[row]: v for batch in embedder.embed(dataset) for row, v in batch.items()}
