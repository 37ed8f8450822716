"""Sightings as rows of a table, and as other code reads them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from frame_wildlife.catalog.store import Store, open_store
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.encounters import EncounterRule, find_encounters


def with_details(cells: dict[str, Any], sighting: Sighting) -> dict[str, Any]:
    """A row with the user's own columns after it. One whose name is taken gets a prefix."""
    return cells | {f"given_{c}" if c in cells else c: v for c, v in sighting.facts.items()}


def named_sightings(store: Store, rule: EncounterRule) -> list[Sighting]:
    """With the encounters that the rule finds among them alone, which no query can change."""
    named = store.sightings()
    found = find_encounters(named, rule)
    return [
        each._replace(exif={**each.exif, "encounter": found[each.photo].label})
        if found[each.photo].basis == "timed"
        else each
        for each in named
    ]


def sightings_table(sightings: Sequence[Sighting]) -> pd.DataFrame:
    rows = [with_details(_key_cells(each), each) for each in sightings]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["path", "identity", "photo"])


def confirmed_photos(file: str | Path) -> Iterator[dict[str, Any]]:
    """Each named photo as a row of `frame sightings`, with its cropped picture under `jpeg`."""
    with open_store(file) as store:
        for each in named_sightings(store, store.encounter_rule()):
            yield with_details(_key_cells(each) | {"jpeg": store.picture(each.photo)}, each)


def _key_cells(sighting: Sighting) -> dict[str, Any]:
    return {"path": sighting.path, "identity": sighting.identity, "photo": sighting.photo}
