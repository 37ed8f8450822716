"""The one search: it unites what the clues propose, and gathers every clue's score for those."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import frame
from frame_wildlife.search.contracts import NO_MATCHES, Clue, Evidence
from frame_wildlife.search.gallery import Gallery, Subject

SHORTLIST = 20
FROM_EACH_CLUE = 200
FROM_EACH_CROWD = 5
"""On one shortlist, so that a much photographed animal cannot crowd the others out."""


class Found(NamedTuple):
    """What a search found for one query."""

    photos: np.ndarray
    """[K]: their numbers in the gallery."""
    scores: np.ndarray
    """[K, clues], with NaN where a clue has said nothing."""
    matches: Mapping[int, np.ndarray]
    """For some of the photos, as in `Evidence`."""

    def only(self, rows: np.ndarray) -> "Found":
        return self._replace(photos=self.photos[rows], scores=self.scores[rows])

    def leading(self, count: int) -> np.ndarray:
        """The rows that are among some clue's best `count`, those that most clues favour first."""
        favour = np.zeros(len(self.photos))
        for column in self.scores.T:
            rows = np.flatnonzero(~np.isnan(column))
            if len(rows) > count:
                rows = np.sort(rows[np.argpartition(-column[rows], count)[:count]])
            favour[rows[np.argsort(-column[rows], kind="stable")]] += 1 / (3 + np.arange(len(rows)))
        rows = np.flatnonzero(favour)
        return rows[np.argsort(-favour[rows], kind="stable")]


class Search:
    """Of one gallery. `crowds` numbers the photos that are known to show the same animal.

    Only the clues that are `active` are asked, and only their describers run.
    """

    def __init__(
        self, clues: Mapping[str, Clue], gallery: Gallery, crowds: np.ndarray | None = None
    ) -> None:
        self.clues, self.gallery = clues, gallery
        self.crowds = np.arange(len(gallery)) if crowds is None else crowds
        self.active = np.ones(len(clues), bool)

    def proposing(self) -> np.ndarray:
        return np.array([hasattr(clue, "propose") for clue in self.clues.values()])

    def describers(self) -> np.ndarray:
        """The name of the one that each clue reads, or None."""
        return np.array([getattr(clue, "describer", None) for clue in self.clues.values()], object)

    def describe(self, queries: Iterable[str] = ()) -> None:
        """The gallery, and these further photos of its album."""
        names = set(self.describers()[self.active])
        keys = list(dict.fromkeys([*self.gallery.keys, *queries]))
        self.gallery.album.describe(keys, sorted(filter(None, names)))

    def find(self, query: Subject, shown: np.ndarray, earlier: Found | None = None) -> Found:
        """Among the photos whose place in the booleans `shown` is true.

        A pair that was scored in an `earlier` search for this query is not scored again.
        """
        scores = np.full((len(shown), len(self.clues)), np.nan, np.float32)
        matches: dict[int, np.ndarray] = {}

        def keep(photo: int, points: np.ndarray) -> None:
            if len(points) > len(matches.get(photo, ())):
                matches[photo] = points

        for column, name, clue in self._asked("propose"):
            proposed = clue.propose(query, self.gallery, shown)
            scores[proposed.photos, column] = _finite(proposed.scores, name)
            for photo, points in proposed.matches.items():
                keep(photo, points)
        photos = np.flatnonzero(shown & ~np.isnan(scores).all(axis=1))
        leading = photos[Found(photos, scores[photos], matches).leading(FROM_EACH_CLUE)]
        turns = pd.Series(leading).groupby(self.crowds[leading]).cumcount().to_numpy()
        leading = leading[np.argsort(turns >= FROM_EACH_CROWD, kind="stable")]
        before = dict(zip(earlier.photos.tolist(), earlier.scores, strict=True)) if earlier else {}
        for column, name, clue in self._asked("score"):
            for photo in leading[: getattr(clue, "shortlist", SHORTLIST)].tolist():
                if np.isnan(scores[photo, column]) and photo in before:
                    scores[photo, column] = before[photo][column]
                if np.isnan(scores[photo, column]):
                    other, points = self.gallery[photo], matches.get(photo, NO_MATCHES)
                    evidence: Evidence = clue.score(query, other, points)
                    scores[photo, column] = _finite(evidence.score, name)
                    keep(photo, evidence.matches)
        return Found(photos, scores[photos], matches)

    def _asked(self, method: str) -> list[tuple[int, str, Any]]:
        return [
            (column, name, clue)
            for column, (name, clue) in enumerate(self.clues.items())
            if self.active[column] and hasattr(clue, method)
        ]


def _finite(scores: Any, clue: str) -> Any:
    if not np.isfinite(scores).all():
        raise frame.FrameError(f"the clue '{clue}' gave a score that is not a finite number")
    return scores
