"""Runs side by side: the keys that differ, the scores, and whether they differ by luck."""

import json
import math
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import frame
from frame_wildlife.reports.bootstrap import interval
from frame_wildlife.reports.card import settings
from frame_wildlife.reports.judging import PLURALS
from frame_wildlife.reports.scoring import SAMPLE_COLUMNS, Names, explained, score_again


class Comparison(NamedTuple):
    keys: pd.DataFrame
    """A row for each recipe key that differs, and a column for each run."""
    scores: pd.DataFrame
    """A row for each split and metric, and a column for each run."""
    differences: pd.DataFrame
    """From the first run: `run`, `split`, `metric`, `difference`, the 95% interval's `low` and
    `high`, what it is drawn `over`, and the `verdict`, which is "higher", "lower",
    "no clear difference" or, with no interval, "unknown"."""
    remarks: list[str]


def compare(*runs: frame.Run | str | Path, plugins: frame.Plugins = ()) -> Comparison:
    """Compare finished runs with the first, as `frame compare` does.

    The interval is a paired bootstrap over the identities or spatial blocks that both scored.
    A run without `scores.csv` is scored again, which takes its data and `plugins`.
    """
    if len(runs) < 2:
        raise frame.FrameError("give two runs or more to compare")
    given = [Path(run) if isinstance(run, str | Path) else run.folder for run in runs]
    folders = list(map(frame.Registry(plugins).fetched, given))
    remarks: list[str] = []
    sides = [
        _Side(name, run, folder, plugins, remarks)
        for name, run, folder in zip(run_names(folders, given), runs, folders, strict=True)
    ]
    first, *others = sides
    keys = dict.fromkeys(key for side in sides for key in side.settings)
    differing = {key: [side.settings.get(key) for side in sides] for key in keys}
    differing = {key: each for key, each in differing.items() if any(v != each[0] for v in each)}
    columns = [side.name for side in sides]
    scores = pd.DataFrame({side.name: side.scores for side in sides})
    order = list(dict.fromkeys(key for side in sides for key in side.scores))
    lines = [line for side in others for line in _differences(first, side, remarks)]
    header = ["run", "split", "metric", "difference", "low", "high", "over", "verdict"]
    return Comparison(
        pd.DataFrame(list(differing.values()), pd.Index(differing, name="key"), columns, object),
        scores.reindex(pd.MultiIndex.from_tuples(order, names=["split", "metric"])),
        pd.DataFrame(lines, columns=header),
        list(dict.fromkeys(remarks)),
    )


class _Side:
    """One run, as its files tell it."""

    def __init__(
        self, name: str, run: Any, folder: Path, plugins: frame.Plugins, remarks: list[str]
    ) -> None:
        self.name, self.run, self.folder = name, run, folder
        self.plugins, self.remarks = plugins, remarks
        if not (folder / "model.json").is_file():
            raise frame.FrameError(f"{folder} is not a run folder: it has no model.json")
        if not (folder / "metrics.json").is_file():
            raise frame.FrameError(f"{folder} has no scores; finish it with `frame run --resume`")
        recipe = (run if isinstance(run, frame.Run) else frame.Run(folder, frame.Registry())).recipe
        self.settings = settings({key: recipe[key] for key in recipe if key != "observers"})
        try:
            self.metrics = json.loads((folder / "metrics.json").read_bytes())
            self.fingerprint = json.loads((folder / "model.json").read_bytes())["data"]
            published = not (folder / "split.csv").exists() and not (folder / "notes.txt").exists()
            self.split = pd.DataFrame() if published else _read(folder / "split.csv")
            self.scores = {
                (split, metric): float(value)
                for split, each in self.metrics.items()
                for metric, value in each.items()
                if "/" not in metric
            }
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise frame.FrameError(f"{folder} is damaged: {error!r}") from error

    @cached_property
    def samples(self) -> pd.DataFrame:
        """As scores.csv, or empty."""
        try:
            if (self.folder / "scores.csv").is_file():
                return _read(self.folder / "scores.csv")
            if self.split.empty:
                raise frame.FrameError("a published model does not list its samples")
            loaded = isinstance(self.run, str | Path)
            run = frame.load(self.run, plugins=self.plugins) if loaded else self.run
            dataset = run.open(None, purpose="evaluate")
            scored = explained(Names(dataset), score_again(run, dataset, run.model)[1])
            return pd.concat([pd.DataFrame(), *(each.scores() for each in scored.values())])
        except (frame.FrameError, ValueError) as error:
            self.remarks.append(f"'{self.name}' gives no scores by sample: {error}")
            return pd.DataFrame()

    def units(self, split: str) -> tuple[pd.DataFrame, pd.Series]:
        """The values whose means are the split's metrics, by name, and the group of each."""
        metrics = self.metrics[split]
        if shares := {tuple(k.split("/", 1)): v for k, v in metrics.items() if "/" in k}:
            values = pd.Series(shares).unstack(0)  # `auc/oak` is one class's share of `auc`.
            groups = pd.Series(values.index, values.index, name="class")
        elif set(SAMPLE_COLUMNS) <= set(self.samples) and (self.samples["split"] == split).any():
            own = self.samples[self.samples["split"] == split]
            own = own.set_index(["sample", "label", own.groupby("sample").cumcount()])
            values = own.filter(metrics).apply(pd.to_numeric, errors="coerce")
            groups = own["group"].astype(str).rename(own["grouped_by"].iat[0])
        else:
            return pd.DataFrame(), pd.Series()
        # An edited file, or data that has changed since the run, is not these scores.
        true = [k for k in values if abs(values[k].mean() - metrics.get(k, math.nan)) < 1e-3]
        if not true:
            self.remarks.append(
                f"The samples of '{self.name}' no longer give its '{split}' scores."
            )
        return values[true], groups


def _differences(first: _Side, side: _Side, remarks: list[str]) -> Iterator[tuple[Any, ...]]:
    both = f"'{first.name}' and '{side.name}'"
    unlike = _unlike_splits(first.split, side.split)
    if unlike:
        remarks.append(
            f"{both} had different splits: the samples of {', '.join(map(repr, unlike))} differ."
            " A difference may come from the data, and not from the method."
        )
    elif first.fingerprint != side.fingerprint and (first.split.empty or side.split.empty):
        remarks.append(f"{both} had different data or splits, and so may differ for that reason.")
    elif first.fingerprint != side.fingerprint:
        remarks.append(f"{both} list the same samples, but their data differs in other ways.")
    for split in (split for split in first.metrics if split in side.metrics):
        bounds, over = {}, ""
        if split not in unlike:
            (ours, groups), (theirs, _) = first.units(split), side.units(split)
            for metric in ours.columns.intersection(theirs.columns):
                old, new = ours[metric].dropna(), theirs[metric].dropna()
                if set(old.index) != set(new.index):
                    remarks.append(f"{both} scored different samples of '{split}'.")
                    continue
                gains = (new.reindex(old.index) - old).to_frame(metric)
                bounds[metric] = interval(gains, groups.reindex(old.index)).loc[metric]
                over = f"{groups.nunique():,} {PLURALS.get(str(groups.name), 'classes')}"
        for (_, metric), old_score in (
            each for each in first.scores.items() if each[0][0] == split
        ):
            if (split, metric) in side.scores:
                low, high = bounds.get(metric, (math.nan, math.nan))
                gain = side.scores[split, metric] - old_score
                drawn = "" if math.isnan(low) else over
                yield side.name, split, metric, gain, low, high, drawn, _verdict(low, high)


def _verdict(low: float, high: float) -> str:
    if math.isnan(low):
        return "unknown"
    return "higher" if low > 0 else "lower" if high < 0 else "no clear difference"


def _unlike_splits(first: pd.DataFrame, second: pd.DataFrame) -> list[str]:
    """The splits whose samples differ, by the names that come before the column `split`."""
    names = [name for name in first.loc[:, :"split"] if name in second] if "split" in first else []
    ours, theirs = ({*table[names].itertuples(index=False, name=None)} for table in (first, second))
    return sorted({row[-1] for row in ours ^ theirs if "split" in names} - {""})


def _read(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, dtype=str, keep_default_na=False).map(frame.unguard)


def run_names(folders: list[Path], given: list[Path]) -> list[str]:
    """Runs go by the parts of their paths that differ, or by the id that they were fetched by."""
    paths = {own: own.resolve() for own, asked in zip(folders, given, strict=True) if own == asked}
    common = os.path.commonpath([path.parent for path in paths.values()] or [Path()])
    names = [(paths[g].relative_to(common) if g in paths else g).as_posix() for g in given]
    return [f"{n} ({at + 1})" if n in names[:at] else n for at, n in enumerate(names)]
