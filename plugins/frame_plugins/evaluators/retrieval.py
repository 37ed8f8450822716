"""Scoring re-identification."""

from collections.abc import Callable, Iterator
from dataclasses import replace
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
from frame_plugins.evaluators.queries import Query, break_down
from frame_plugins.evaluators.reranking import Reranking, reranked
from frame_wildlife.nn import Matcher
from frame_wildlife.photos import SIDE_COLUMNS, Sighting
from frame_wildlife.reports import Breakdown
from frame_wildlife.search import Clues, Ranking, ScoringProtocol, near_copies, similarities_by

CHUNK_VALUES = 2**24  # Similarities held at once: 64 MB, however many photos there are.
PICTURE_SIDE = 768
GLANCED_AT = 96
LARGE_DROP = 0.1


class Retrieval:
    """mAP, CMC and mINP, where each labelled photo queries all the others by cosine similarity.

    Where the data's split names queries and a gallery or database, only those queries are asked,
    and only that gallery is searched. Where it has the column `encounter` or `clip`, the scores
    that begin `across_encounters_` or `across_clips_` count no match from the query's own, which
    shares its background. With neither, `across_bursts_` does so for any near copies, such as video
    frames. A `protocol` adds a benchmark's own scores, and a data set's reader may name one.

    `exclude_same` leaves out a query's matches from the same encounter, date or camera. A query
    with no match is skipped and counted. A tie counts against the match.

    `search` has the describers and clues of an identification recipe, and ranks as a catalogue
    does. `marks` is short for those of the default recipe, and a `matcher` adds a pairwise clue for
    each photo's `shortlist`. The clues weigh the same, unless `fit_clues` weighs them on the names
    of the photos that are searched, as a catalogue does. With `pool_encounters`, two photos score
    as the best pair of their encounters, provided that each encounter shows one animal. `rerank`
    then applies k-reciprocal re-ranking, which draws on the whole split. Its counts suit 13 photos
    of each individual, and are scaled to `rerank.photos`, which `train` takes from the training
    split. The usual names hold the final scores.
    Those that begin `embedding_` come before matching, and `matched_` right after it.
    """

    def __init__(
        self,
        table: pd.DataFrame | None,
        split: str = "test",
        dataset: Any = None,
        registry: Registry | None = None,
        *,
        exclude_same: Literal["encounter", "date", "camera"] | None = None,
        protocol: Factory[ScoringProtocol] | None = None,
        search: Clues | None = None,
        fit_clues: bool = False,
        marks: bool = False,
        matcher: Factory[Matcher] | None = None,
        shortlist: PositiveInt = 20,
        pool_encounters: bool = False,
        rerank: Reranking | None = None,
    ) -> None:
        self.dataset, self.parts, registry = dataset, None, registry or Registry()
        if search and marks:
            raise FrameError("evaluator.marks is short for a `search`; set evaluator.marks=false")
        if key := "search" if search else "matcher" if matcher else "marks" if marks else "":
            if not hasattr(dataset, "photo"):
                raise FrameError(f"evaluator.{key} needs photo files; set evaluator.{key}=null")
            self.parts = Clues.of(search, marks, matcher, shortlist, registry)
        elif fit_clues:
            raise FrameError("evaluator.fit_clues: there are none; set evaluator.marks=true")
        self.fit_clues, self.pool_encounters = fit_clues, pool_encounters
        self.split, self.exclude_same = split, exclude_same
        self.table = pd.DataFrame() if table is None else table
        self.rerank = rerank and rerank.scaled_to(self.table)
        if exclude_same is not None and exclude_same not in self.table:
            raise FrameError(f"evaluator.exclude_same: the data has no column '{exclude_same}'")
        self.protocol = protocol and protocol(table=self.table, registry=registry)
        if not protocol and (official := getattr(dataset, "protocol", None)):
            self.protocol = registry.build("protocol", official, table=self.table)
        self.seen: list[tuple[Tensor, Tensor, Tensor]] = []
        self._ranked: Ranking | None = None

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
        if len(label.unique()) == 1:
            note(f"'{self.split}' has one individual, so any ranking of it gets perfect scores.")
        plain = self._by_cosine(embedding, label.numpy(), row.numpy())
        rankings = self._rankings(plain, embedding)
        self._ranked = final = rankings[""]
        easy = _within(final.groups(self.exclude_same or ""))
        scores: dict[str, float] = {}
        for prefix, ranking in rankings.items():
            scores |= ranking.scores(prefix, easy)
        asked = np.flatnonzero(final.asked).tolist()
        if skipped := sum(not len(final.matches_of(query, easy)) for query in asked):
            note(
                f"Skipped {skipped} of {len(asked)} queries in '{self.split}', which have no match."
            )
        for kind, groups in self._taken_together(final) if scores else ():
            scores |= final.scores(f"across_{kind}s_", _within(groups))
            self._warn_of_backgrounds(scores, kind)
        return scores | (self.protocol.score(final) if self.protocol else {})

    def breakdown(self) -> Breakdown:
        """How each query fared in the final ranking of the last `compute`."""
        return break_down(self._queries(self._ranked) if self._ranked else iter(()))

    def _by_cosine(self, embedding: Tensor, labels: np.ndarray, rows: np.ndarray) -> Ranking:
        """Its table is indexed by the dataset's rows."""
        table = self.table.reset_index(drop=True).reindex(rows)
        roles = table.get("search_role", pd.Series("", rows)).to_numpy()
        asked = roles != "gallery" if (roles == "query").any() else np.ones(len(rows), bool)
        return Ranking(table, labels, partial(similarities, embedding), asked, roles != "query")

    def _queries(self, ranking: Ranking) -> Iterator[Query]:
        rows, labels = ranking.table.index.to_numpy(), ranking.labels
        easy = _within(ranking.groups(self.exclude_same or ""))
        for query, similarity in enumerate(ranking.rows()):
            if ranking.asked[query]:
                right = labels == labels[query]
                allowed = ranking.searched & ~right
                allowed[ranking.matches_of(query, easy)] = True
                yield Query(int(rows[query]), rows[allowed], similarity[allowed], right[allowed])

    def _taken_together(self, ranking: Ranking) -> Iterator[tuple[str, np.ndarray]]:
        """Each kind of group whose photos share a background, with a number for each photo."""
        listed = {kind: ranking.groups(kind) for kind in ("encounter", "clip")}
        for kind, groups in listed.items():
            if groups is not None and kind != self.exclude_same:
                yield kind, groups
        if all(each is None for each in listed.values()) and hasattr(self.dataset, "photo"):
            rows = ranking.table.index
            copies = near_copies(lambda n: self.dataset.photo(rows[n], GLANCED_AT), ranking.labels)
            if len(set(copies)) < len(copies):
                yield "burst", copies

    def _warn_of_backgrounds(self, scores: dict[str, float], kind: str) -> None:
        across = f"across_{kind}s_"
        if across + "rank1" not in scores:
            note(
                f"No animal in '{self.split}' is seen in two {kind}s, so its scores may measure"
                " the background alone."
            )
        elif any(scores[name] - scores[across + name] > LARGE_DROP for name in ("rank1", "mAP")):
            note(
                f"In '{self.split}', photos of one {kind} flatter the scores, as they share a"
                f" background and a pose: expect a new sighting to get {across}rank1 and"
                f" {across}mAP, which are much lower."
            )

    def _rankings(self, plain: Ranking, embedding: Tensor) -> dict[str, Ranking]:
        """By the prefix of their scores, the final one first."""
        final, rows, labels = plain.rows, plain.table.index.tolist(), plain.labels
        earlier, name, encounters = {}, "embedding_", plain.groups("encounter")
        if self.parts and rows:
            earlier[name], name = final, "matched_"
            final = similarities_by(
                self.parts,
                self._sightings(rows, labels),
                lambda number: self._picture(rows[number]),
                torch.nn.functional.normalize(embedding.float()).numpy(),
                None if plain.searched.all() else plain.searched,
                self.fit_clues,
            )
        if self.pool_encounters and encounters is not None and self._one_each(encounters, labels):
            earlier[name], final = final, pooled(final, encounters)
        if self.rerank and rows:
            earlier.setdefault(name, final)
            final = reranked(final, self.rerank)
        return {name: replace(plain, rows=each) for name, each in {"": final, **earlier}.items()}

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


def _within(groups: np.ndarray | None) -> Callable[[int, np.ndarray], np.ndarray] | None:
    """Marks the matches of a query's own group, unless that is -1, which is unknown."""
    if groups is None:
        return None
    return lambda query, others: (groups[others] == groups[query]) & (groups[query] >= 0)


def similarities(embedding: Tensor) -> Iterator[np.ndarray]:
    """Each row of the cosine similarity matrix, which never exists whole."""
    unit = torch.nn.functional.normalize(embedding.float())
    for chunk in unit.split(max(1, CHUNK_VALUES // max(1, len(unit)))):
        yield from (chunk @ unit.T).numpy()
