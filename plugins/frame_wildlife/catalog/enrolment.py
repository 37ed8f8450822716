"""Laying a table's names and details over those that the catalogue holds for its photos."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import frame
from frame_wildlife.catalog.names import Names
from frame_wildlife.catalog.store import Store
from frame_wildlife.photos.sightings import Sighting, side_in

SHOWN = 10


class Enrolled(NamedTuple):
    added: int
    present: int
    """The photos that had a name already."""
    redescribed: int
    """Those of them whose details or picture changed."""


class Disagreement(NamedTuple):
    path: str
    column: str
    held: str
    given: str


def enroll(store: Store, sightings: Sequence[Sighting], summary: str) -> Enrolled:
    """As one action. A photo that was named or set aside stays so: someone decided that."""
    with store.transaction():
        before, held = store.states(), Names(store)
        given = _under_todays_names(sightings, held, before)
        names: dict[str, str | None] = {}
        for each in given:
            if (state := before[each.photo]) is None:
                state = names.get(each.photo) or each.identity
            names[each.photo] = state
        described, disagreements = _overlaid(store, given)
        store.describe_waiting([each for photo, each in described.items() if names[photo] is None])
        records = {photo: name or None for photo, name in names.items() if name is not None}
        redescribed = sum(bool(before[p]) and described[p] != store.sighting(p) for p in records)
        store.name(records, summary, described=described)
        store.reindex()

    labelled = [each for each in given if each.identity and names[each.photo]]
    if unlabelled := sum(name is None for name in names.values()):
        frame.note(
            f"{unlabelled:,} photos have no name and are not enrolled; `frame identify` them."
        )
    note_photos(
        [each for each in given if each.identity and not names[each.photo]],
        "{} photos were set aside or had their name taken away, and stay so; `frame confirm` gives"
        " a name:",
    )
    note_photos(
        [each for each in described.values() if each.view and before[each.photo] is not None],
        "{} photos have a new box, mask or orientation; `frame undo` gives the old one back:",
    )
    if conflicts := [each for each in labelled if names[each.photo] != each.identity]:
        frame.note(
            f"{len(conflicts):,} photos are enrolled under another name, and keep it;"
            " `frame confirm` changes a name:"
        )
        for each in conflicts[:SHOWN]:
            frame.note(f"  {each.path} is '{names[each.photo]}', not '{each.identity}'")
    _note_disagreements(disagreements, "it takes the new ones, and `frame undo` gives its own back")
    held.warn_of_lookalikes(name for name in names.values() if name)
    added = sum(name != before[photo] for photo, name in names.items())
    return Enrolled(added, len(labelled) - added, redescribed)


def keep_query_details(store: Store, asked: list[Sighting]) -> list[Sighting]:
    """Describe the photos that wait for a decision, and change no record.

    Each photo comes back with the details that the catalogue has for it, under its table's own.
    """
    with store.transaction():
        decided = store.with_history()
        decided |= {photo for photo, state in store.states().items() if state is not None}
        _, disagreements = _overlaid(store, [s for s in asked if s.photo in decided])
        _note_disagreements(disagreements, "it keeps its own, which `frame enroll` can correct")
        waiting, disagreements = _overlaid(store, [s for s in asked if s.photo not in decided])
        _note_disagreements(disagreements, "they have no name yet, so it takes the new ones")
        store.describe_waiting(waiting.values())
        store.reindex()
        mended = {
            each.photo: store.sighting(each.photo)._replace(path=each.path)
            for each in asked
            if each.photo in decided and store.state(each.photo) is None
        }
    return [
        each._replace(details=_filled(waiting[each.photo].details | each.details), view=None)
        if each.photo in waiting
        else mended.get(each.photo, each)
        for each in asked
    ]


def describe_blanks(store: Store, blanks: Iterable[Sighting]) -> None:
    """A table may correct the times of the frames with no animal too, unless someone has."""
    with store.transaction():
        mended = store.with_history()
        described, _ = _overlaid(store, [each for each in blanks if each.photo not in mended])
        store.describe_waiting(described.values())


def note_photos(photos: Sequence[Sighting], heading: str) -> None:
    """`heading` has a place for their count."""
    if photos:
        paths = [f"  {each.path}" for each in photos[:SHOWN]]
        more = [f"  and {len(photos) - SHOWN:,} more"] * (len(photos) > SHOWN)
        frame.note("\n".join([heading.format(f"{len(photos):,}"), *paths, *more]))


def _under_todays_names(
    sightings: Sequence[Sighting], held: Names, states: Mapping[str, str | None]
) -> list[Sighting]:
    spelt = [each._replace(identity=held.spelling(each.identity or "")) for each in sightings]
    companions = defaultdict(set)
    for each in spelt:
        companions[each.identity].add(states[each.photo])
    meant = {name: held.meant(name, companions[name]) for name in companions if name}
    for name, now in meant.items():
        if now != name:
            frame.note(f"'{name}' has since become '{now}', and its photos follow it.")
        elif name not in companions[name] and (others := held.meanings(name)[1:]):
            frame.note(
                f"'{name}' was once the name of '{others[0]}'; these photos go to the individual"
                " that has it now."
            )
    return [each._replace(identity=each.identity and meant[each.identity]) for each in spelt]


def _overlaid(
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
        if "station" in held.exif:  # Its first folder was its card's, and a later one is a copy's.
            exif["station"] = held.exif["station"]
        # A cell that only repeated the camera is corrected with it.
        outdated = held.exif.items() - exif.items()
        own = dict(pair for pair in held.details.items() if pair not in outdated)
        if each.side and held.side not in (None, each.side):  # It may be under another heading.
            own = {column: cell for column, cell in own.items() if not side_in(column, cell)}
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


def _note_disagreements(disagreements: list[Disagreement], outcome: str) -> None:
    if disagreements:
        count = len({each.path for each in disagreements})
        frame.note(f"The catalogue disagrees with these details of {count:,} photos; {outcome}:")
        for each in disagreements[:SHOWN]:
            frame.note(f"  {each.path}: {each.column} '{each.held}' there, and '{each.given}' here")
