"""Choosing the columns of a table that describe the place, and not the record or its species."""

import re

import numpy as np
import pandas as pd

from frame_plugins.datasets.problems import Problems, literal
from frame_plugins.datasets.rasters.geotiff import UNDECLARED_NODATA
from frame_plugins.datasets.tables.cells import Decimal, is_missing, numbers

_OWN_COLUMNS = ("observation_id", "species", "split", "latitude", "longitude", "date", "block")
_RECORD_WORDS = frozenset(
    [
        *("id", "ids", "key", "index", "unnamed", "fid", "objectid", "gbifid", "row", "fold"),
        *("species", "speciesid", "specieskey", "taxon", "taxonid", "taxonkey", "genus", "family"),
        *("label", "target", "split", "subset", "count", "abundance", "presence", "uncertainty"),
    ]
)
_RECORD_NAMES = frozenset(
    {"year", "month", "day", "time", "class", "order", "code", "no", "number"}
)


def find_environment(table: pd.DataFrame, decimal: Decimal | None) -> tuple[list[str], list[str]]:
    """The numeric columns to use, and the numeric ones that could give the answer away."""
    used: list[str] = []
    refused: list[str] = []
    species = pd.factorize(table["species"])[0]
    first_of_species = np.unique(species, return_index=True)[1][species]
    repeats = first_of_species != np.arange(len(table))
    for name in table:
        if name in _OWN_COLUMNS or name.startswith("_"):
            continue
        values = numbers(table, name, decimal or ".").to_numpy()
        known = ~np.isnan(values)
        if known.sum() <= (~is_missing(table[name])).sum() / 2:
            continue
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
        about_record = _RECORD_WORDS.intersection(words) or name.lower() in _RECORD_NAMES
        # A code or trait of the species never differs between two of its rows.
        first = values[first_of_species]
        pairs = known & repeats & ~np.isnan(first)
        same = pairs.sum() >= 5 and not (pairs & (values != first)).any()
        of_species = same and np.nanmin(values) < np.nanmax(values)
        (refused if about_record or of_species else used).append(name)
    return used, refused


def read_environment(
    table: pd.DataFrame, name: str, decimal: Decimal | None, problems: Problems
) -> pd.Series:
    values = numbers(table, name, decimal)
    wrong = values.isna() & ~is_missing(table[name])
    reason = f"{literal(name)} '{{_cell}}' is no number, and counts as missing"
    if wrong.any():
        problems.flag(table.assign(_cell=table[name]), wrong, reason)
    gaps = np.isin(values, UNDECLARED_NODATA) | (values.abs() > 1e38)
    return values.mask(gaps) if gaps.any() else values
