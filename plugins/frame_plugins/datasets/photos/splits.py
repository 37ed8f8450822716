"""Which photos train and which are scored."""

from typing import Literal

import pandas as pd

import frame
from frame_plugins.datasets.problems import Problems
from frame_plugins.datasets.splits import (
    given_splits,
    remembered_splits,
    split_groups,
    split_latest,
)

SplitBy = Literal["identity", "encounter", "date"]


def training_splits(
    table: pd.DataFrame, by: SplitBy | None, val: float, test: float, seed: int, problems: Problems
) -> pd.Series:
    """The given split, unless there is none or `by` asks for another."""
    labelled = table[table["identity"] != ""]
    splits = None if by else _given(labelled, problems)
    by = by or "identity"
    if splits is None:
        splits = _made(labelled, by, {"test": test}, seed)
        frame.note(f"Split by {by}, with {test:.0%} held out for test.")
    elif shared := _on_both_sides(labelled["identity"], splits):
        frame.note(
            f"{len(shared):,} identities, such as '{min(shared)}', are both trained on and scored,"
            " so the score says little about new animals; data.split_by=identity keeps them apart."
        )
    if val and (splits == "train").any():
        splits.update(_made(labelled[splits == "train"], by, {"val": val}, seed))
    return splits.reindex(table.index, fill_value="")


def evaluation_splits(
    table: pd.DataFrame,
    by: SplitBy | None,
    seen: pd.DataFrame | None,
    trained: list[str],
    problems: Problems,
) -> pd.Series:
    labelled = table[table["identity"] != ""]
    remembered = remembered_splits(labelled[["path", "identity"]], seen)
    splits = _given(labelled, problems)
    if splits is not None:
        # The run's own choice stands where it overruled the table.
        overruled = remembered.notna() if by else (splits == "train") & (remembered == "val")
        splits = splits.mask(overruled, remembered)
    else:
        known = remembered.isna() & labelled["identity"].isin(trained)
        problems.flag(labelled, known, "'{identity}' was trained on, so '{path}' is not scored")
        splits = remembered.mask(known, "").fillna("test")
    return splits.reindex(table.index, fill_value="").astype(str)


def _given(table: pd.DataFrame, problems: Problems) -> pd.Series | None:
    splits = given_splits(table)
    if splits is not None:
        for theirs in sorted({"database", "query", "gallery"} & set(table["split"].str.lower())):
            ours = splits[table["split"].str.lower() == theirs].iat[0]
            frame.note(f"The split '{theirs}' counts as '{ours}'.")
        problems.flag(table, splits == "", "'{path}' is in no split, so it is left out")
    return splits


def _made(table: pd.DataFrame, by: SplitBy, shares: dict[str, float], seed: int) -> pd.Series:
    if by not in table or (table[by] == "").all():
        raise frame.FrameError(f"data.split_by={by} needs a column `{by}`, and the data has none")
    # A photo of unknown date or encounter may belong to any, so it is on neither side.
    known = table[table[by] != ""]
    if len(known) < len(table):
        frame.note(f"{len(table) - len(known):,} photos have no {by}, and are in no split.")
    if by == "date":
        splits = split_latest(known[by], shares)
    elif by == "encounter":
        splits = split_groups(known[by], shares, seed)
    else:
        # An identity with one photo has no match to find, so it is of more use in training.
        repeated = known[by][known[by].duplicated(keep=False)]
        if repeated.nunique() < 2 and any(shares.values()):
            raise frame.FrameError(
                f"cannot split by identity: {repeated.nunique()} of the {known[by].nunique():,}"
                " identities have more than one photo, and training and scoring each need such an"
                " identity; add photos, or check the folders or the column `identity`"
            )
        splits = split_groups(repeated, shares, seed).reindex(known.index, fill_value="train")
    return splits.reindex(table.index, fill_value="")


def _on_both_sides(groups: pd.Series, splits: pd.Series) -> set[str]:
    return set(groups[splits == "train"]) & set(groups[splits.isin(["val", "test"])])
