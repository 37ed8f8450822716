"""Dealing observations to splits and folds, by blocks of land with a buffer between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

import frame
from frame_wildlife.observations.autocorrelation import autocorrelation_km, side_spanning
from frame_wildlife.observations.columns import (
    BACKGROUND,
    POSITION,
    ROLE,
    SURVEY,
    TEXT_COLUMNS,
    set_own,
)
from frame_wildlife.observations.globe import on_the_globe
from frame_wildlife.observations.options import SampleOptions
from frame_wildlife.tables.problems import ROW, SOURCE, Problems
from frame_wildlife.tables.splits import (
    block_side,
    given_splits,
    remembered_splits,
    spatial_blocks,
    split_groups,
    split_latest,
)

BUFFER_SHARE = 0.1  # Of a block's side, where there are folds and `buffer_km` is not given.
TILES_AS_BLOCKS = 10  # So many are enough to split by, however large they are.
_NEEDED = [*TEXT_COLUMNS, *POSITION, ROLE, SOURCE, ROW]


class Splitter:
    """Sets a table's `split`, and its `block` and `fold` where it makes those.

    Records are dealt. A background point goes with the record that is nearest to it.
    """

    def __init__(self, options: SampleOptions, seed: int, problems: Problems) -> None:
        self.options, self.seed, self.problems = options, seed, problems
        if options.folds == 1 or (options.fold or 0) > options.folds:
            raise frame.FrameError(
                "data.folds must be 2 or more, and data.fold one of them, from 1"
            )
        self.folds = 0
        """How many folds the training rows are in, each to be held out by one model."""
        self.buffer_km = options.buffer_km or 0.0
        self.facts: dict[str, Any] = {}
        """The side of the blocks and the reach of autocorrelation, where that sized them."""

    def deal(
        self, table: pd.DataFrame, quantities: Sequence[str] = (), tiles: np.ndarray | None = None
    ) -> None:
        """`tiles` [N, 3] has the latitude, longitude and side in km of each row's tile."""
        options = self.options
        records = table.filter(_NEEDED)[table[ROLE] != BACKGROUND]
        given = self._given(records, tell=not options.split_by)
        # The surveys that come with records judge a model, however those records are split.
        judges = (records[ROLE] == SURVEY) & (given == "test" if given is not None else False)
        own = records[~judges]
        made = given is None or bool(options.split_by)
        one_fold = options.folds and (options.fold is not None or not options.background)
        shares = {"test": 0 if one_fold or judges.any() else options.test, "val": options.val}
        dealt = pd.DataFrame({"split": "train" if made or given is None else given}, records.index)
        dealt.loc[judges, "split"] = "test"
        if options.split_by == "date":
            dealt.loc[own.index, "split"] = self._by_date(own, shares)
        by_block = made and options.split_by != "date"
        if by_block or options.folds:
            km = self._side(table.drop(index=records.index[judges]), own, list(quantities))
            under = None if tiles is None else tiles[(table[ROLE] != BACKGROUND).to_numpy()]
            dealt["block"] = self._blocks(records, own, km, under)
        if one_fold:
            self._hold_out_a_fold(dealt)
        if by_block:
            free = dealt["split"] == "train"
            dealt.loc[free, "split"] = split_groups(dealt["block"][free], shares, self.seed, True)
        if options.folds and not one_fold:
            dealt["fold"] = self._folds(dealt)
            self.folds = int(dealt["fold"].max()) + 1
        dealt = _with_background(dealt, table)
        table["split"] = dealt.pop("split").astype(str)
        for name in dealt:
            set_own(table, name, dealt[name])
        if self.buffer_km and (by_block or one_fold or options.buffer_km):
            self._clear_buffer(table, ~judges.reindex(table.index, fill_value=False))

    def recall(self, table: pd.DataFrame, seen: pd.DataFrame | None, folds: int) -> None:
        """Give a run's own rows what they had in training. New rows are `test`."""
        records = table[ROLE] != BACKGROUND
        given = self._given(table.filter(_NEEDED)[records], tell=True)
        keys = table[["observation_id", "species", *POSITION]]
        if given is None or self.options.split_by or self.options.folds or self.options.buffer_km:
            known = remembered_splits(keys, seen)
        else:
            known = pd.Series(None, table.index, dtype=object)
        if known[records].isna().all():
            known[:] = None  # The same random points are drawn around any records.
        dealt = known[records].fillna("test" if given is None else given).to_frame("split")
        table["split"] = known.fillna(_with_background(dealt, table)["split"]).astype(str)
        if folds:
            fold = pd.Series(-1, table.index)
            if seen is not None and "fold" in seen:
                before = remembered_splits(keys, seen.assign(split=seen["fold"]))
                fold = fold.mask(known.notna(), pd.to_numeric(before)).astype(int)
            set_own(table, "fold", fold)

    def _given(self, records: pd.DataFrame, tell: bool) -> pd.Series | None:
        if not tell and not (records[ROLE] == SURVEY).any():
            return None
        splits = given_splits(records)
        if splits is not None:
            splits = splits.mask((splits == "") & (records["species"] == ""), "train")
            reason = "observation {observation_id} is in no split, so it is left out"
            self.problems.flag(records, (splits == "") & tell, reason)
        return splits

    def _by_date(self, records: pd.DataFrame, shares: dict[str, float]) -> pd.Series:
        if "date" not in records:
            raise frame.FrameError("data.split_by=date needs a column `date`")
        undated = records["date"] == ""
        self.problems.flag(records, undated, "no date, so the row is in no split")
        return split_latest(records["date"][~undated], shares).reindex(records.index, fill_value="")

    def _side(self, table: pd.DataFrame, own: pd.DataFrame, quantities: list[str]) -> float:
        usual = block_side(*own[POSITION].to_numpy().T)
        options = self.options
        if options.block_km != "autocorrelation":
            return options.block_km or usual
        if not (options.folds or options.val or options.test):  # Nothing is held out.
            return usual
        reach = autocorrelation_km(table, quantities)
        km = side_spanning(max(reach, usual), table)
        self.facts = {"block_km": km, "autocorrelation_km": reach}
        frame.note(
            f"Sites are alike up to about {reach:,g} km apart"
            + (
                ", and blocks are at least that wide."
                if km >= reach
                else ". Blocks that wide would be too few, so the scores in cv may still flatter."
            )
            if reach
            else "Neighbouring sites are no more alike than distant ones."
        )
        return km

    def _blocks(
        self, records: pd.DataFrame, own: pd.DataFrame, km: float, tiles: np.ndarray | None
    ) -> pd.Series:
        latitude, longitude = records[POSITION].to_numpy().T
        if tiles is not None and not isinstance(self.options.block_km, float):
            # A tile has one day's light and one plot's stand, so it must not lie on both sides.
            whole = (tiles[:, 2] <= km) | (len(np.unique(tiles, axis=0)) >= TILES_AS_BLOCKS)
            latitude, longitude = np.where(whole, tiles[:, :2].T, [latitude, longitude])
        blocks = pd.Series(spatial_blocks(latitude, longitude, km), records.index)
        if self.options.folds and self.options.buffer_km is None:
            self.buffer_km = km * BUFFER_SHARE
        buffer = f", with a buffer of {self.buffer_km:g} km" if self.buffer_km else ""
        frame.note(f"Split by {blocks[own.index].nunique():,} spatial blocks of {km:g} km{buffer}.")
        return blocks

    def _folds(self, dealt: pd.DataFrame) -> pd.Series:
        """A fold for each training row, and -1 for the others. Folds get about as many rows."""
        blocks = dealt["block"][dealt["split"] == "train"]
        codes, names = pd.factorize(blocks, sort=True)
        if len(names) < 2:
            raise frame.FrameError(
                "data.folds: all training records lie in one block; lower data.block_km, or set"
                " data.folds=0"
            )
        if len(names) < self.options.folds:
            frame.note(f"The records lie in {len(names)} blocks, so there are {len(names)} folds.")
        sizes, totals = np.bincount(codes), np.zeros(min(self.options.folds, len(names)))
        # Large blocks go first, so that small ones can even out the folds. The seed blurs that.
        blur = np.random.default_rng(self.seed).uniform(0.5, 1.5, len(sizes))
        folds = np.zeros(len(sizes), int)
        for block in np.argsort(-sizes * blur):
            folds[block] = totals.argmin()
            totals[folds[block]] += sizes[block]
        return pd.Series(folds[codes], blocks.index).reindex(dealt.index, fill_value=-1)

    def _hold_out_a_fold(self, dealt: pd.DataFrame) -> None:
        folds, fold = self._folds(dealt), self.options.fold or 1
        if fold > folds.max() + 1:
            raise frame.FrameError(f"data.fold={fold}: too few blocks; lower data.block_km")
        name = "val" if (dealt["split"] == "test").any() else "test"
        dealt.loc[folds == fold - 1, "split"] = name
        frame.note(f"Fold {fold} of {folds.max() + 1} is the split '{name}'; data.fold chooses it.")

    def _clear_buffer(self, table: pd.DataFrame, dealt: pd.Series) -> None:
        scored = dealt & ~table["split"].isin(["train", ""])
        near = (table["split"] == "train") & _within(table, scored.to_numpy(), self.buffer_km)
        if near.any():
            table.loc[near, "split"] = ""
            if self.folds:
                table.loc[near, "fold"] = -1
            frame.note(
                f"{near.sum():,} rows lie within {self.buffer_km:g} km of a scored one, and are in"
                " no split; data.buffer_km sets that distance."
            )


def may_learn(table: pd.DataFrame, fold: np.ndarray, folds: int, buffer_km: float) -> np.ndarray:
    """[N, folds]: whether the model that holds out each fold may train on each row."""
    learns = (fold[:, None] >= 0) & (fold[:, None] != np.arange(folds))
    for held in range(folds) if buffer_km and learns.any() else ():
        learns[:, held] &= ~_within(table, fold == held, buffer_km)
        if not learns[:, held].any():
            raise frame.FrameError(
                f"a buffer of {buffer_km:g} km around a fold leaves nothing to train on;"
                " lower data.buffer_km"
            )
    return learns


def _with_background(dealt: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """`dealt`, which has the records alone, with a row for each row of `table`."""
    points = table[ROLE] == BACKGROUND
    if not points.any():
        return dealt
    leaders = dealt[table[ROLE][dealt.index] != SURVEY]
    leaders = leaders if len(leaders) else dealt
    nearest = KDTree(on_the_globe(table.loc[leaders.index])).query(on_the_globe(table[points]))[1]
    return pd.concat([dealt, leaders.iloc[nearest].set_axis(table.index[points])]).loc[table.index]


def _within(table: pd.DataFrame, targets: np.ndarray, km: float) -> np.ndarray:
    if not targets.any():
        return targets
    places = on_the_globe(table)
    return KDTree(places[targets]).query(places, distance_upper_bound=km)[0] < km
