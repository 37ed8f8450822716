"""`data.unlabelled`: photos with no name join the training split, for a stage that needs none."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

import frame
from frame_wildlife.photos.columns import FILE
from frame_wildlife.photos.options import PhotoOptions
from frame_wildlife.photos.paths import photos_under
from frame_wildlife.photos.rows import sound, tidied, with_files
from frame_wildlife.tables.problems import Problems
from frame_wildlife.tables.splits import given_splits

UNUSED = "so it is neither trained on nor scored"


def with_unnamed(
    rows: pd.DataFrame,
    with_splits: Callable[[pd.DataFrame], pd.DataFrame],
    options: PhotoOptions,
    problems: Problems,
) -> pd.DataFrame:
    """The named photos keep the split that they have without the others."""
    unnamed, given = rows["identity"] == "", given_splits(rows)
    rows = rows.assign(split="") if unnamed.all() else with_splits(rows)
    free = unnamed if given is None else unnamed & given.isin(["train", ""])
    held_out = rows[~rows["split"].isin(["train", ""])]
    for column in {"encounter", "clip", options.split_by} & set(rows) - {"identity"}:
        free &= ~rows[column].isin(set(held_out[column]) - {""})
    rows = rows.assign(split=rows["split"].mask(free, "train"))
    if isinstance(options.unlabelled, Path):
        rows = _with_folder(rows, options.unlabelled, problems)
    problems[:] = [each for each in problems if not each.reason.endswith(UNUSED)]
    joined = ((rows["identity"] == "") & (rows["split"] == "train")).sum()
    frame.note(f"{joined:,} unnamed photos join the training, for samplers with `unlabelled`.")
    if left := int((unnamed & ~free).sum()):
        frame.note(f"{left:,} others stay out, since their split, encounter or day is held out.")
    return rows


def _with_folder(rows: pd.DataFrame, folder: Path, problems: Problems) -> pd.DataFrame:
    more = photos_under(folder) if folder.is_dir() else pd.DataFrame()
    if more.empty:
        raise frame.FrameError(f"data.unlabelled: {folder} is no folder of photos")
    more = sound(with_files(tidied(more, folder, None, problems), folder, problems), problems)
    # The folder may hold the named photos too, and those that are held out must stay so.
    listed = {file.resolve() for file in rows[FILE]}
    more = more[[file.resolve() not in listed for file in more[FILE]]].assign(split="train")
    blank = {
        name: "" for name in rows if name not in more and pd.api.types.is_string_dtype(rows[name])
    }
    return pd.concat([rows, more.assign(**blank)], ignore_index=True)
