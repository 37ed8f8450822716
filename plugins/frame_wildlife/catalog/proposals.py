"""What a search said of each photo: kept for the review, and as the user's tables."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from frame_wildlife.catalog.store import Store
from frame_wildlife.catalog.tables import with_details
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.answers import Answer
from frame_wildlife.search.recipe import COLUMNS


def keep_proposals(store: Store, answers: Sequence[Answer]) -> None:
    """In place of any earlier ones for these photos. A proposal is no record, and names nothing."""
    by_photo = {each.sighting.photo: each for each in answers}
    store.keep_proposals(
        [
            (photo, each.verdict, each.group, each.candidates[0].score if each.candidates else None)
            for photo, each in by_photo.items()
        ],
        [
            (photo, rank, other.photo, other.score, other.points, _text(other.matches))
            for photo, each in by_photo.items()
            for rank, other in enumerate(each.candidates, start=1)
        ],
    )


def matches_table(
    answers: Sequence[Answer], empty: Sequence[Sighting], clues: Sequence[str]
) -> pd.DataFrame:
    """A row for each candidate, and one with the verdict `empty` for a photo with no animal."""
    rows = [
        (
            each.sighting,
            c.clues,
            rank,
            c.identity,
            round(c.score, 3),
            each.verdict,
            c.points,
            each.group,
        )
        for each in answers
        for rank, c in enumerate(each.candidates, start=1)
    ]
    rows += [(each, {}, 1, None, None, "empty", 0, None) for each in empty]  # type: ignore[misc]
    return pd.DataFrame(
        with_details(
            dict(zip(COLUMNS, (each.path, *cells, each.photo), strict=True))
            | {name: round(scores.get(name, np.nan), 3) for name in clues},
            each,
        )
        for each, scores, *cells in rows
    )


def groups_table(
    sightings: Sequence[Sighting], answers: Sequence[Answer], states: Mapping[str, str | None]
) -> pd.DataFrame:
    """A row for each photo. The group of one that is `named` or `known` is that individual."""
    said = {
        photo: (name or None, "named" if name else "aside")
        for photo, name in states.items()
        if name is not None
    }
    for each in answers:
        group = each.candidates[0].identity if each.verdict == "known" else each.group
        said[each.sighting.photo] = (group, each.verdict)
    rows = []
    for sighting in sightings:
        group, verdict = said.get(sighting.photo, (None, "empty"))
        cells = {"path": sighting.path, "group": group, "verdict": verdict, "photo": sighting.photo}
        rows.append(with_details(cells, sighting))
    return pd.DataFrame(rows)


def _text(matches: np.ndarray) -> str:
    return json.dumps(np.asarray(matches, float).round(3).tolist(), separators=(",", ":"))
