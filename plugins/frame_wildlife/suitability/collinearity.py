"""Variables that vary together, between which no model can divide the credit."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

TOGETHER = 0.7
ROWS = 20_000


def correlations(sites: pd.DataFrame) -> pd.DataFrame:
    """Spearman's, with 0 for a variable that never changes."""
    return sites.iloc[:: len(sites) // ROWS + 1].astype(float).rank().corr().fillna(0)


def groups_of(correlation: pd.DataFrame) -> list[list[str]]:
    """In a group, the correlations average `TOGETHER` or more, whatever their sign."""
    if len(correlation) < 2:
        return [[name] for name in correlation]
    apart = squareform(1 - correlation.abs().to_numpy().clip(0, 1), checks=False)
    numbers = fcluster(linkage(apart, "average"), 1 - TOGETHER, "distance")
    return [list(correlation.columns[np.equal(numbers, each)]) for each in pd.unique(numbers)]
