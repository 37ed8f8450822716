"""Which photos of a data set a catalogue holds, and which it is asked."""

from pathlib import Path

import numpy as np
import pandas as pd

DETAILS = ["date", "encounter", "viewpoint"]


def read(data: Path, split: str, most: int, earlier: int = 3) -> pd.DataFrame:
    """`most` photos of each individual, evenly spaced. Dated ones become `in_a_later_year`."""
    table = pd.read_csv(data / "metadata.csv", dtype=str)
    table = table if split == "all" else table[table["split"] == split]
    table = pd.concat(
        each.iloc[np.linspace(0, len(each) - 1, min(most, len(each))).round()]
        for _, each in table.sort_values("path").groupby("identity")
    )
    table["path"] = [str((data / path).resolve()) for path in table["path"]]
    table = table.filter(["path", "identity", *DETAILS])
    return in_a_later_year(table, earlier) if "date" in table else table


def in_a_later_year(table: pd.DataFrame, earlier: int) -> pd.DataFrame:
    """So many photos of each side from before an animal's last year, and two `late` ones of that
    year whose side is enrolled. An animal that was seen in one year only is a stranger."""
    table = table.dropna(subset="viewpoint").sample(frac=1, random_state=0)
    years = table["date"].str[:4].groupby(table["identity"])
    last, once = table["date"].str[:4] == years.transform("max"), years.transform("nunique") == 1
    early = table[~last].groupby(["identity", "viewpoint"]).head(earlier)
    sides = set(zip(early["identity"], early["viewpoint"], strict=True))
    enrolled = [side in sides for side in zip(table["identity"], table["viewpoint"], strict=True)]
    late = table[last & (once | np.array(enrolled))].groupby("identity").head(2)
    return pd.concat([early.assign(late=False), late.assign(late=True)])


def latest(table: pd.DataFrame, draw: int = 0) -> pd.Series:
    """The last encounter of each animal that has two, or without any, half of its photos."""
    if "late" in table:
        return table["late"]
    if "encounter" not in table:
        paths = table.sample(frac=1, random_state=draw).groupby("identity")["path"]
        return (paths.cumcount() >= paths.transform("size") // 2)[table.index]
    order = table["encounter"].astype(int)
    own = order.groupby(table["identity"])
    return (order == own.transform("max")) & (own.transform("nunique") > 1)
