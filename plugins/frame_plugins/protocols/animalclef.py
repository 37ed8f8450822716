import numpy as np
import pandas as pd

import frame
from frame_wildlife.search import Ranking

CANDIDATES = 200


class AnimalCLEF:
    """AnimalCLEF's open-set score, for data whose split names queries and a database.

    A query gets the name of its best match, or is called new if that is below a `threshold`.
    `open_set_known` is the share that is rightly named, and `open_set_new` the share of strangers
    that is called new, each averaged over individuals. `open_set_score` is their geometric mean.

    With no `threshold`, the database chooses the one that would serve its own photos best. The
    queries' names have no part in that.
    """

    def __init__(self, table: pd.DataFrame, *, threshold: float | None = None) -> None:
        self.threshold = threshold
        if "search_role" not in table:
            raise frame.FrameError(
                "the protocol animalclef needs a column `split` that says `database` or `query`"
                " for each photo"
            )

    def score(self, ranking: Ranking) -> dict[str, float]:
        labels, held = ranking.labels, ranking.searched
        asked, known = ranking.asked & ~held, np.isin(labels, labels[held])
        if not (asked & known).any() or not (asked & ~known).any():
            if asked.any():
                frame.note("There is no open-set score: it needs queries both known and new.")
            return {}
        own, other = _best_matches(ranking)

        def accuracies(
            threshold: float, returning: np.ndarray, strange: np.ndarray
        ) -> tuple[float, float]:
            named, new = (own > other) & (own >= threshold), other < threshold
            return _balanced(named, labels, returning), _balanced(new, labels, strange)

        if (threshold := self.threshold) is None:
            # With its own individual hidden, each photo of the database is a stranger.
            returning = held & np.isfinite(own)
            if not returning.any() or not np.isfinite(other[held]).all():
                frame.note(
                    "There is no open-set score: the database has too few photos to choose a"
                    " threshold, so set evaluator.protocol.threshold."
                )
                return {}
            tried = np.quantile(np.r_[own[returning], other[held]], np.linspace(0, 1, CANDIDATES))
            merits = np.array([np.prod(accuracies(each, returning, held)) for each in tried])
            threshold = float(tried[merits == merits.max()][[0, -1]].mean())
        named, new = accuracies(threshold, asked & known, asked & ~known)
        return {
            "open_set_score": (named * new) ** 0.5,
            "open_set_known": named,
            "open_set_new": new,
        }


def _best_matches(ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    """Each photo's highest similarity in the database: to its own individual, and to any other.

    A photo of the database may not find its own encounter, which a query would not have there.
    """
    labels, encounters = ranking.labels, ranking.groups("encounter")
    best = np.empty((2, len(labels)))
    for photo, similarity in enumerate(ranking.rows()):
        same = labels == labels[photo]
        fair = ranking.searched & same & (np.arange(len(labels)) != photo)
        if encounters is not None and encounters[photo] >= 0 and ranking.searched[photo]:
            fair &= encounters != encounters[photo]
        for row, among in zip(best, (fair, ranking.searched & ~same), strict=True):
            row[photo] = similarity[among].max(initial=-np.inf)
    return best[0], best[1]


def _balanced(right: np.ndarray, labels: np.ndarray, among: np.ndarray) -> float:
    return float(pd.Series(right[among]).groupby(labels[among]).mean().mean())
