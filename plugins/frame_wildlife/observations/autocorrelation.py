"""How far the likeness of neighbouring sites reaches, which blocks must span to test anything."""

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree

from frame_wildlife.observations.columns import ABSENCE, BACKGROUND, POSITION, PRESENCE, ROLE
from frame_wildlife.observations.globe import RADIUS_KM, on_the_globe
from frame_wildlife.observations.surveys import answers_of
from frame_wildlife.tables.splits import spatial_blocks

SITES, NEIGHBOURS, FAR_PAIRS, STEPS = 4000, 12, 100_000, 30
SPECIES, LEAST_PRESENCES = 40, 10
LEFT = 0.1  # A variable's range ends where its correlation falls to this.
LEFT_OF_PRESENCE = 0.04  # Chance decides much of a presence, so even neighbours are less alike.
LEAST_BLOCKS, BLOCKS_OF_A_SPECIES = 15, 6
SIDES_KM = [step * 10.0**power for power in range(-1, 4) for step in (1, 1.5, 2, 3, 5, 7)][:-1]


def autocorrelation_km(table: pd.DataFrame, quantities: list[str]) -> float:
    """The median range of the variables, or that of the species' presence if it is longer."""
    sites = table.drop_duplicates(POSITION).sort_values(POSITION)
    rng = np.random.default_rng(0)
    sites = sites.iloc[rng.permutation(len(sites))[:SITES]]
    places = on_the_globe(sites)
    one, other = _pairs(places, rng)
    chords = np.linalg.norm(places[one] - places[other], axis=1)
    km = 2 * RADIUS_KM * np.arcsin((chords / (2 * RADIUS_KM)).clip(0, 1))
    if len(sites) < 2 * NEIGHBOURS:
        return 0.0
    edges = np.geomspace(max(np.quantile(km, 0.01), 1e-3), km.max() + 2e-3, STEPS)
    steps = edges.searchsorted(km)
    medians = [0.0]
    for columns, left in (
        (sites[quantities].rank(), LEFT),
        (_presences(table, sites), LEFT_OF_PRESENCE),
    ):
        varied = columns.loc[:, columns.nunique() > 1]
        scores = ((varied - varied.mean()) / varied.std(ddof=0)).fillna(0).to_numpy(float).T
        if ranges := [_range(each[one], each[other], steps, edges, left) for each in scores]:
            medians.append(float(np.median(ranges)))
    return float(f"{max(medians):.2g}")


def side_spanning(km: float, table: pd.DataFrame) -> float:
    """The least round side that spans `km`, or else the largest that leaves enough blocks."""
    records = table[(table[ROLE] != BACKGROUND) & (table[ROLE] != ABSENCE)]
    latitude, longitude = records[POSITION].to_numpy(float).T
    members = [rows for name, rows in records.groupby("species").indices.items() if name]
    members += [np.flatnonzero(column == 1) for _, column in answers_of(records).items()]
    members = [rows for rows in members if len(rows) >= LEAST_PRESENCES]
    wanted = min(LEAST_BLOCKS, max(3, len(records.drop_duplicates(POSITION)) // 4))
    sides = SIDES_KM[: np.searchsorted(SIDES_KM, km) + 1]
    for side in reversed(sides):
        blocks = spatial_blocks(latitude, longitude, side)
        held = [len(pd.unique(blocks[rows])) for rows in members] or [BLOCKS_OF_A_SPECIES]
        if len(pd.unique(blocks)) >= wanted and np.median(held) >= BLOCKS_OF_A_SPECIES:
            break
    return round(side, 2)


def _pairs(places: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Neighbours, which a random draw would seldom pair, and sites at any distance."""
    count = min(NEIGHBOURS + 1, len(places))
    near = KDTree(places).query(places, [*range(1, count + 1)])[1]
    pairs = np.c_[np.arange(len(places)).repeat(count), near.ravel()]
    pairs = np.sort(np.vstack([pairs, rng.integers(len(places), size=(FAR_PAIRS, 2))]), 1)
    one, other = np.divmod(np.unique(pairs[:, 0] * len(places) + pairs[:, 1]), len(places))
    return one[one != other], other[one != other]


def _presences(table: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """1 or 0 at each site, for the commonest species."""
    records = table[(table[ROLE] == PRESENCE) & (table["species"] != "")]
    at = pd.MultiIndex.from_frame(sites[POSITION]).get_indexer(
        pd.MultiIndex.from_frame(records[POSITION])
    )
    found = pd.crosstab(at[at >= 0], records["species"].to_numpy()[at >= 0]).clip(upper=1)
    found = found.reindex(range(len(sites)), fill_value=0)
    found = pd.concat([found, answers_of(sites).reset_index(drop=True)], axis=1, ignore_index=True)
    counts = found.sum()
    return found[counts[counts >= LEAST_PRESENCES].nlargest(SPECIES).index]


def _range(
    one: np.ndarray, other: np.ndarray, steps: np.ndarray, edges: np.ndarray, left: float
) -> float:
    """From the standard scores of pairs. It is 0 where even neighbours are not alike."""
    counts = np.bincount(steps, minlength=len(edges))
    products, squares = (
        np.bincount(steps, each, len(edges)) for each in (one * other, one**2 + other**2)
    )
    used = squares > 0
    # Likeness can only fall with distance, which keeps one noisy step from ending the range.
    likeness = isotonic_regression(
        2 * products[used] / squares[used], weights=counts[used], increasing=False
    ).x
    if not len(faded := np.flatnonzero(likeness <= left)):
        return float(edges[-1])
    return float(edges[used][faded[0]]) * (faded[0] > 0)
