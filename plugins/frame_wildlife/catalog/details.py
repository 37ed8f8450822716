"""What a table and a camera say of a photo, and how it is laid over what the catalogue holds."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

import frame
from frame_wildlife.catalog.store import Store
from frame_wildlife.photos.exif import Capture, read_exif
from frame_wildlife.photos.sightings import Sighting

if TYPE_CHECKING:
    from frame_wildlife.photos.photos import Photos

NOT_DETAILS = ("path", "identity", "split")
SHOWN = 10


class Disagreement(NamedTuple):
    path: str
    column: str
    held: str
    given: str


def describe(dataset: "Photos", row: int, photo: str) -> Sighting:
    cells = dataset.table.iloc[row].to_dict()
    details = {
        str(column): str(cell)
        for column, cell in cells.items()
        if column not in NOT_DETAILS and pd.notna(cell) and str(cell)
    }
    if details.get("photo") == photo:  # The table is one of the catalogue's own.
        del details["photo"]
    exif = _cells(read_exif(dataset.file(row)))
    # What differs from the camera's came from the table, perhaps under another heading.
    read = {key: v for key, v in _cells(dataset.capture(row)).items() if v != exif.get(key)}
    typed = Sighting(
        photo, cells["path"], cells["identity"] or None, details | read | details, exif
    )
    # A cell stays as typed, unless only its tidy form can be understood, as with "4:30 pm".
    unclear = ["time"] * (not typed.time) + ["latitude", "longitude"] * (not typed.position)
    return typed._replace(details=typed.details | {k: read[k] for k in unclear if k in read})


def _cells(capture: Capture) -> dict[str, str]:
    cells: dict[str, str] = {}
    if capture.time:
        cells |= {"date": f"{capture.time:%Y-%m-%d}", "time": f"{capture.time:%H:%M:%S}"}
    if capture.latitude is not None and capture.longitude is not None:
        position = {"latitude": capture.latitude, "longitude": capture.longitude}
        cells |= {key: str(round(degrees, 7)) for key, degrees in position.items()}
    return cells | ({"camera": capture.camera} if capture.camera else {})


def overlaid(
    store: Store, sightings: Iterable[Sighting]
) -> tuple[dict[str, Sighting], list[Disagreement]]:
    """Each stored photo with these details over its own, and the cells that this would replace.

    An empty cell removes the one that is held.
    """
    merged: dict[str, Sighting] = {}
    disagreements = []
    for each in sightings:
        if each.photo in merged:  # A copy of a file that an earlier row listed: that row stands.
            first = merged[each.photo]
            merged[each.photo] = first._replace(details=_filled(each.details) | first.details)
            if each.time and first.time and each.time != first.time:
                frame.note(
                    f"{each.path} has the pixels of an earlier row, so it is the same photo; its"
                    f" time is {first.time}, and not {each.time}."
                )
            continue
        held = store.sighting(each.photo)
        exif = {**held.exif, **each.exif}
        # A cell that only repeated the camera is corrected with it.
        outdated = held.exif.items() - exif.items()
        own = dict(pair for pair in held.details.items() if pair not in outdated)
        new = held._replace(details=_filled(own | each.details), exif=exif, view=each.view)
        now = new.facts
        disagreements += [
            Disagreement(each.path, column, cell, now.get(column, ""))
            for column, cell in held.facts.items()
            if now.get(column) != cell
        ]
        merged[each.photo] = new
    return merged, disagreements


def _filled(cells: dict[str, str]) -> dict[str, str]:
    return {column: cell for column, cell in cells.items() if cell}


def note_photos(photos: Sequence[Sighting], heading: str) -> None:
    """`heading` has a place for their count."""
    if photos:
        paths = [f"  {each.path}" for each in photos[:SHOWN]]
        more = [f"  and {len(photos) - SHOWN:,} more"] * (len(photos) > SHOWN)
        frame.note("\n".join([heading.format(f"{len(photos):,}"), *paths, *more]))


def note_disagreements(disagreements: list[Disagreement], outcome: str) -> None:
    if disagreements:
        count = len({each.path for each in disagreements})
        frame.note(f"The catalogue disagrees with these details of {count:,} photos; {outcome}:")
        for each in disagreements[:SHOWN]:
            frame.note(f"  {each.path}: {each.column} '{each.held}' there, and '{each.given}' here")


def keep_query_details(store: Store, asked: list[Sighting]) -> list[Sighting]:
    """Describe the photos that wait for a decision, and change no record.

    Each photo comes back with the details that the catalogue has for it, under its table's own.
    """
    with store.transaction():
        decided = {photo for photo, state in store.states().items() if state is not None}
        _, disagreements = overlaid(store, [s for s in asked if s.photo in decided])
        note_disagreements(disagreements, "it keeps its own, which `frame enroll` can correct")
        waiting, disagreements = overlaid(store, [s for s in asked if s.photo not in decided])
        note_disagreements(disagreements, "they have no name yet, so it takes the new ones")
        store.describe_waiting(waiting.values())
        store.reindex()
    return [
        each._replace(details=_filled(waiting[each.photo].details | each.details), view=None)
        if each.photo in waiting
        else each
        for each in asked
    ]
