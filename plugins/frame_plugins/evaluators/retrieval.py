"""Scoring re-identification."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from PIL.Image import Image
from pydantic import PositiveInt
from torch import Tensor

from frame import Batch, Factory, FrameError, Registry, note
from frame_plugins.evaluators.pooling import pooled
from frame_plugins.evaluators.queries import METRICS, Query, break_down, scores_of
from frame_plugins.evaluators.reranking import Reranking, Similarities, reranked
from frame_wildlife.nn import Matcher
from frame_wildlife.photos import SIDE_COLUMNS, Sighting
from frame_wildlife.reports import Breakdown
from frame_wildlife.search import Clues, similarities_by

CHUNK_VALUES = 2**24  # Similarities held at once: 64 MB, however many photos there are.
PICTURE_SIDE = 768
ACROSS = "across_encounters_"
LARGE_DROP = 0.1


class Retrieval:
    """mAP, CMC and mINP, where each labelled photo queries all the others by cosine similarity.

    Where the data's split names queries and a gallery or database, only those queries are asked,
    and only that gallery is searched. Where it has encounters, the scores that begin
    `across_encounters_` count no match from the query's own, which shares its background.

    `exclude_same` leaves out a query's matches from the same encounter, date or camera. A query
    with no match is skipped and counted. A tie counts against the match.

    `search` has the describers and clues of an identification recipe, and ranks as a catalogue
    does. `marks` is short for those of the default recipe, and a `matcher` adds a pairwise clue for
    each photo's `shortlist`. The clues weigh the same, unless `fit_clues` weighs them on the names
    of the photos that are searched, as a catalogue does. With `pool_encounters`, two photos score
    as the best pair of their encounters, provided that each encounter shows one animal. `rerank`
    then applies k-reciprocal re-ranking, which draws on the whole split. The usual names hold the
    final scores. Those that begin `embedding_` come before matching, and `matched_` right after it.
    """

    def __init__(
        self,
        table: pd.DataFrame | None,
        split: str = "test",
        dataset: Any = None,
        registry: Registry | None = None,
        *,
        exclude_same: Literal["encounter", "date", "camera"] | None = None,
        search: Clues | None = None,
        fit_clues: bool = False,
        marks: bool = False,
        matcher: Factory[Matcher] | None = None,
        shortlist: PositiveInt = 20,
        pool_encounters: bool = False,
        rerank: Reranking | None = None,
    ) -> None:
        self.dataset, self.parts = dataset, None
        if search and marks:
            raise FrameError("evaluator.marks is short for a `search`; set evaluator.marks=false")
        if key := "search" if search else "matcher" if matcher else "marks" if marks else "":
            if not hasattr(dataset, "photo"):
                raise FrameError(f"evaluator.{key} needs photo files; set evaluator.{key}=null")
            self.parts = Clues.of(search, marks, matcher, shortlist, registry or Registry())
        elif fit_clues:
            raise FrameError("evaluator.fit_clues: there are none; set evaluator.marks=true")
        self.fit_clues, self.pool_encounters, self.rerank = fit_clues, pool_encounters, rerank
        self.split, self.exclude_same = split, exclude_same
        self.table = pd.DataFrame() if table is None else table
        if exclude_same is not None and exclude_same not in self.table:
            raise FrameError(f"evaluator.exclude_same: the data has no column '{exclude_same}'")
        self.seen: list[tuple[Tensor, Tensor, Tensor]] = []
        self._ranked: tuple[Similarities, np.ndarray, np.ndarray] | None = None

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
        rows, labels = row.numpy(), label.numpy()
        groups, roles = self._groups(self.exclude_same, rows), self._roles(rows)
        rankings = self._rankings(embedding, row, labels)
        self._ranked = rankings[""], rows, labels
        scores: dict[str, float] = {}
        for prefix, ranking in rankings.items():
            ranks = list(match_ranks(ranking(), labels, groups, roles))
            scores |= _scores(prefix, ranks)
        asked = len(rows) if roles is None else (roles != "gallery").sum()
        if skipped := asked - len(ranks):
            note(f"Skipped {skipped} of {asked} queries in '{self.split}', which have no match.")
        encounters = self._groups("encounter", rows)
        if scores and encounters is not None and self.exclude_same != "encounter":
            scores |= _scores(ACROSS, list(match_ranks(rankings[""](), labels, encounters, roles)))
            self._warn_of_backgrounds(scores)
        return scores

    def breakdown(self) -> Breakdown:
        """How each query fared in the final ranking of the last `compute`."""
        return break_down(self._queries(*self._ranked) if self._ranked else iter(()))

    def _queries(
        self, ranking: Similarities, rows: np.ndarray, labels: np.ndarray
    ) -> Iterator[Query]:
        groups, roles = self._groups(self.exclude_same, rows), self._roles(rows)
        roles = np.full(len(rows), "") if roles is None else roles
        searched = roles != "query"
        for query, similarity in enumerate(ranking()):
            if roles[query] == "gallery":
                continue
            right, allowed = labels == labels[query], searched.copy()
            allowed[query] = False
            if groups is not None and groups[query] >= 0:
                allowed &= ~(right & (groups == groups[query]))
            yield Query(int(rows[query]), rows[allowed], similarity[allowed], right[allowed])

    def _groups(self, column: str | None, rows: np.ndarray) -> np.ndarray | None:
        """A number for each row's value, or -1. None if no row has one."""
        if column not in self.table:
            return None
        values = self.table[column].iloc[rows].fillna("").astype(str)
        values = values.str[:10] if column == "date" else values  # The day, not the time.
        return pd.factorize(values.mask(values == ""))[0] if (values != "").any() else None

    def _roles(self, rows: np.ndarray) -> np.ndarray | None:
        if "search_role" not in self.table:
            return None
        roles = self.table["search_role"].to_numpy()[rows]
        return roles if (roles == "query").any() else None

    def _warn_of_backgrounds(self, scores: dict[str, float]) -> None:
        if ACROSS + "rank1" not in scores:
            note(
                f"No animal in '{self.split}' is seen in two encounters, so its scores may measure"
                " the background alone."
            )
        elif any(scores[name] - scores[ACROSS + name] > LARGE_DROP for name in ("rank1", "mAP")):
            note(
                f"In '{self.split}', photos of one encounter flatter the scores, as they share a"
                f" background and a pose: expect a new sighting to get {ACROSS}rank1 and"
                f" {ACROSS}mAP, which are much lower."
            )

    def _rankings(
        self, embedding: Tensor, rows: Tensor, labels: np.ndarray
    ) -> dict[str, Similarities]:
        """By the prefix of their scores, the final one first."""
        final: Similarities = partial(similarities, embedding)
        earlier, name = {}, "embedding_"
        encounters = self._groups("encounter", rows.numpy())
        if self.parts and len(rows):
            earlier[name], name = final, "matched_"
            roles, numbers = self._roles(rows.numpy()), rows.tolist()
            final = similarities_by(
                self.parts,
                self._sightings(numbers, labels),
                lambda number: self._picture(numbers[number]),
                torch.nn.functional.normalize(embedding.float()).numpy(),
                None if roles is None else roles != "query",
                self.fit_clues,
            )
        if self.pool_encounters and encounters is not None and self._one_each(encounters, labels):
            earlier[name], final = final, pooled(final, encounters)
        if self.rerank and len(rows):
            earlier.setdefault(name, final)
            final = reranked(final, self.rerank)
        return {"": final, **earlier}

    def _one_each(self, encounters: np.ndarray, labels: np.ndarray) -> bool:
        animals = pd.Series(labels).groupby(encounters).nunique().drop(-1, errors="ignore")
        if mixed := (animals > 1).sum():
            note(f"In '{self.split}', {mixed} encounters show several animals, so none is pooled.")
        return not mixed

    def _sightings(self, rows: list[int], labels: np.ndarray) -> list[Sighting]:
        known = self.table.filter(["encounter", "date", "time", "camera", *SIDE_COLUMNS])
        cells = known.iloc[rows].fillna("").astype(str).to_dict("records") if known.size else None
        return [
            Sighting(str(n), "", str(label), {str(k): v for k, v in own.items() if v})
            for n, (label, own) in enumerate(zip(labels, cells or [{}] * len(rows), strict=True))
        ]

    def _picture(self, row: int) -> tuple[Image, np.ndarray | None]:
        mask = self.dataset.mask(row) if hasattr(self.dataset, "mask") else None
        return self.dataset.photo(row, PICTURE_SIDE).convert("RGB"), mask


def _scores(prefix: str, ranks: list[np.ndarray]) -> dict[str, float]:
    if not ranks:
        return {}
    means = np.mean([scores_of(each) for each in ranks], 0).tolist()
    return {prefix + name: mean for name, mean in zip(METRICS, means, strict=True)}


def similarities(embedding: Tensor) -> Iterator[np.ndarray]:
    """Each row of the cosine similarity matrix, which never exists whole."""
    unit = torch.nn.functional.normalize(embedding.float())
    for chunk in unit.split(max(1, CHUNK_VALUES // max(1, len(unit)))):
        yield from (chunk @ unit.T).numpy()


def match_ranks(
    rows: Iterator[np.ndarray],
    label: np.ndarray,
    groups: np.ndarray | None,
    roles: np.ndarray | None = None,
) -> Iterator[np.ndarray]:
    """For each query that has matches, their ranks from 1, in order.

    A group of -1 is unknown. A role is "query", "gallery", or "" for a photo that is both.
    """
    members = pd.Series(label).groupby(label).indices
    roles = np.full(len(label), "") if roles is None else roles
    only_asked = roles == "query"
    unsearched = np.flatnonzero(only_asked)
    for query, similarity in enumerate(rows):
        if roles[query] == "gallery":
            continue
        own = members[label[query]]
        wanted = (own != query) & ~only_asked[own]
        if groups is not None and groups[query] >= 0:
            wanted &= groups[own] != groups[query]
        if wanted.any():
            matches = np.sort(similarity[own[wanted]])[::-1]
            similarity[own] = similarity[unsearched] = -np.inf
            # Only strangers above the worst match affect a rank, and their values are enough.
            rivals = np.sort(similarity[similarity >= matches[-1]])
            yield len(rivals) - rivals.searchsorted(matches) + np.arange(1, len(matches) + 1)
