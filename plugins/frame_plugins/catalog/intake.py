"""Bringing a dataset's photos into a catalogue, without naming them."""

from hashlib import file_digest
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from PIL.Image import Image

import frame
from frame_plugins.catalog.embedders import Embedder
from frame_plugins.catalog.store import Catalog, Sighting
from frame_plugins.datasets.images import Box
from frame_plugins.datasets.photos.base import PhotoDataset

PICTURE_SIDE = 768
NOT_DETAILS = ("path", "identity", "split")


def take_in(catalog: Catalog, embedder: Embedder, dataset: PhotoDataset) -> list[Sighting]:
    """The readable photos, with the names that their table gives them.

    Each batch is committed as it is done, so a command that was stopped goes on from there.
    """
    sightings = {}
    for row, cells in enumerate(dataset.table.to_dict("records")):
        try:
            photo = _digest(dataset.file(row), dataset.box(row))
        except OSError as error:
            frame.note(f"Skipped {cells['path']}: {error.strerror}")
            continue
        sightings[row] = Sighting(photo, cells["path"], cells["identity"] or None, _details(cells))

    held = catalog.identities()
    fresh = [row for row, sighting in sightings.items() if sighting.photo not in held]
    for vectors in embedder.embed(dataset, fresh):
        pictures = {row: jpeg(dataset.photo(row, PICTURE_SIDE)) for row in vectors}
        catalog.add(embedder.stamp, [(sightings[r], pictures[r], vectors[r]) for r in vectors])

    held = catalog.identities()
    readable = {row: sighting for row, sighting in sightings.items() if sighting.photo in held}
    if not readable:
        raise frame.FrameError("none of the photos could be read")
    if unread := len(dataset) - len(readable):
        frame.note(f"Skipped {unread:,} of {len(dataset):,} photos, which could not be read.")
    catalog.annotate((each, dataset.file(row).absolute()) for row, each in readable.items())
    return list(readable.values())


def jpeg(picture: Image, quality: int = 90) -> bytes:
    encoded = BytesIO()
    picture.save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def _digest(file: Path, box: Box | None) -> str:
    with file.open("rb") as stream:
        digest = file_digest(stream, "sha256")
    if box is not None:
        digest.update(repr([float(each) for each in box]).encode())
    return f"photo-{digest.hexdigest()[:20]}"  # The word keeps a spreadsheet from seeing a number.


def _details(cells: dict[str, Any]) -> dict[str, str]:
    return {
        column: str(cell)
        for column, cell in cells.items()
        if column not in NOT_DETAILS and pd.notna(cell) and str(cell)
    }
