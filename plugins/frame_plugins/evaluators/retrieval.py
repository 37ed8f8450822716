"""Scoring re-identification."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import PositiveInt
from torch import Tensor

from frame import Batch, Factory, FrameError, note
from frame_plugins.evaluators.local_features import with_matches
from frame_plugins.evaluators.reranking import Reranking, Similarities, reranked
from frame_plugins.matchers.contract import Matcher

CHUNK_VALUES = 2**24  # Similarities held at once: 64 MB, however many photos there are.
MATCHED_PIXELS = 1024


class Retrieval:
    """mAP, CMC and mINP, where each labelled photo queries all the others by cosine similarity.

    `exclude_same` leaves out a query's matches from the same encounter, date or camera. A query
    with no match is skipped and counted. A tie counts against the match.

    A `matcher` scores each photo's `shortlist` again by shared points, and `rerank` then applies
    k-reciprocal re-ranking, which draws on the whole split. The usual names hold the final scores;
    those that begin `embedding_` and `matched_` hold the scores before each of the two.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        split: str = "test",
        dataset: Any = None,
        *,
        exclude_same: Literal["encounter", "date", "camera"] | None = None,
        matcher: Factory[Matcher] | None = None,
        shortlist: PositiveInt = 20,
        rerank: Reranking | None = None,
    ) -> None:
        if matcher and not hasattr(dataset, "photo"):
            raise FrameError("evaluator.matcher needs photo files; set evaluator.matcher=null")
        self.dataset, self.matcher = dataset, matcher and matcher()
        self.shortlist, self.rerank = shortlist, rerank
        self.split, self.groups = split, None
        if exclude_same is not None:
            if exclude_same not in table:
                raise FrameError(f"evaluator.exclude_same: the data has no column '{exclude_same}'")
            values = table[exclude_same].fillna("").astype(str)
            values = values.str[:10] if exclude_same == "date" else values  # The day, not the time.
            self.groups = pd.factorize(values.mask(values == ""))[0]
        self.seen: list[tuple[Tensor, Tensor, Tensor]] = []

    def update(self, outputs: dict[str, Tensor], batch: Batch) -> None:
        known = batch["label"] >= 0
        self.seen.append(
            (outputs["embedding"][known], batch["label"][known], batch["index"][known])
        )

    def compute(self) -> dict[str, float]:
        if not self.seen:
            return {}
        embedding, label, row = (torch.cat(each) for each in zip(*self.seen, strict=True))
        if not embedding.isfinite().all():
            raise FrameError("the model's embeddings are not finite; train with a lower rate")
        groups = None if self.groups is None else self.groups[row.numpy()]
        scores: dict[str, float] = {}
        for prefix, ranking in self._rankings(embedding, row).items():
            queries = [
                ((np.arange(1, len(r) + 1) / r).mean(), r[0] <= 1, r[0] <= 5, len(r) / r[-1])
                for r in match_ranks(ranking(), label.numpy(), groups)
            ]
            names = (prefix + name for name in ("mAP", "rank1", "rank5", "mINP"))
            scores |= dict(zip(names, np.mean(queries, 0).tolist(), strict=True)) if queries else {}
        if skipped := len(label) - len(queries):
            note(
                f"Skipped {skipped} of {len(label)} queries in '{self.split}', which have no match."
            )
        return scores

    def _rankings(self, embedding: Tensor, rows: Tensor) -> dict[str, Similarities]:
        """By the prefix of their scores, the final one first."""
        final: Similarities = partial(similarities, embedding)
        earlier, name = {}, "embedding_"
        if self.matcher and len(rows):
            earlier[name], name = final, "matched_"
            final = with_matches(
                final,
                lambda number: self.dataset.photo(int(rows[number]), MATCHED_PIXELS),
                self.matcher,
                self.shortlist,
            )
        if self.rerank and len(rows):
            earlier[name], final = final, reranked(final, self.rerank)
        return {"": final, **earlier}


def similarities(embedding: Tensor) -> Iterator[np.ndarray]:
    """Each row of the cosine similarity matrix, which never exists whole."""
    unit = torch.nn.functional.normalize(embedding.float())
    for chunk in unit.split(max(1, CHUNK_VALUES // max(1, len(unit)))):
        yield from (chunk @ unit.T).numpy()


def match_ranks(
    rows: Iterator[np.ndarray], label: np.ndarray, groups: np.ndarray | None
) -> Iterator[np.ndarray]:
    """For each query that has matches, their ranks from 1, in order. A group of -1 is unknown."""
    members = pd.Series(label).groupby(label).indices
    for query, similarity in enumerate(rows):
        own = members[label[query]]
        wanted = own != query
        if groups is not None and groups[query] >= 0:
            wanted &= groups[own] != groups[query]
        if wanted.any():
            matches = np.sort(similarity[own[wanted]])[::-1]
            similarity[own] = -np.inf
            # Only strangers above the worst match affect a rank, and their values are enough.
            rivals = np.sort(similarity[similarity >= matches[-1]])
            yield len(rivals) - rivals.searchsorted(matches) + np.arange(1, len(matches) + 1)
