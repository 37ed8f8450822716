"""Giving photos the names and the details that their table has for them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import frame
from frame_wildlife.catalog.details import SHOWN, note_disagreements, note_photos, overlaid
from frame_wildlife.catalog.naming import Names
from frame_wildlife.catalog.store import Store
from frame_wildlife.photos.sightings import Sighting


class Enrolled(NamedTuple):
    added: int
    present: int
    """The photos that had a name already."""
    redescribed: int
    """Those of them whose details or picture changed."""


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
        described, disagreements = overlaid(store, given)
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
    note_disagreements(disagreements, "it takes the new ones, and `frame undo` gives its own back")
    held.warn_of_lookalikes(name for name in names.values() if name)
    added = sum(name != before[photo] for photo, name in names.items())
    return Enrolled(added, len(labelled) - added, redescribed)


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
