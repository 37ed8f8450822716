"""Leaving out records that repeat what another of their species says."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from frame_wildlife.observations.columns import ABSENCE, POSITION, PRESENCE, ROLE
from frame_wildlife.observations.globe import chord, on_the_globe
from frame_wildlife.rasters.mosaic import Mosaic
from frame_wildlife.tables.problems import Problems


def thinned(
    table: pd.DataFrame, thin: Literal["cell"] | float, cells: Mosaic | None, problems: Problems
) -> pd.DataFrame:
    """One record of a species for each of the `cells`, or each position, and `thin` km apart.

    Which one stays does not depend on the order of the rows.
    """
    alike = [name for name in ("species", ROLE, "split") if name in table]
    records = table[table[ROLE].isin([PRESENCE, ABSENCE]) & (table["species"] != "")]
    records = records[[*alike, *POSITION]]
    records = records.iloc[np.argsort(_lottery(records), kind="stable")]
    again = records.duplicated()
    reason = "repeats a record of its species at the same position"
    table = problems.skip(table, table.index.isin(records.index[again]), reason, filtered=True)
    records = records[~again]
    if cells:
        latitude, longitude = records[POSITION].to_numpy(float).T
        spots = pd.DataFrame(cells.locate(latitude, longitude), records.index)
        again = pd.concat([records[alike], spots], axis=1).duplicated() & (spots[0] >= 0)
        reason = "repeats a record of its species in the same cell; data.thin=null keeps such rows"
        table = problems.skip(table, table.index.isin(records.index[again]), reason, filtered=True)
        records = records[~again]
    if thin == "cell":
        return table
    close = np.zeros(len(records), bool)
    places = on_the_globe(records)
    for rows in records.groupby(alike).indices.values():
        close[rows] = _crowded(places[rows], chord(thin))
    reason = f"lies within {thin:g} km of another record of its species; data.thin sets that"
    return problems.skip(table, table.index.isin(records.index[close]), reason, filtered=True)


def _lottery(records: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(records[POSITION], index=False).to_numpy()


def _crowded(places: np.ndarray, distance: float) -> np.ndarray:
    """Each place in turn stays, unless it is near one that has stayed."""
    tree, crowded = KDTree(places), np.zeros(len(places), bool)
    for number, place in enumerate(places):
        if not crowded[number]:
            crowded[tree.query_ball_point(place, distance)] = True
            crowded[number] = False
    return crowded
