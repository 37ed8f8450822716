"""A picture of which variables matter to which species."""

import textwrap

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

SPECIES, GROUPS = 60, 30


@rc_context({"text.parse_math": False, "font.size": 8})
def importance_figure(table: pd.DataFrame, presences: pd.Series) -> Figure:
    grid = table.pivot_table("group_importance", "species", "group")
    species = presences[grid.index].sort_values(ascending=False, kind="stable").index[:SPECIES]
    grid = grid.loc[species, grid.mean().nlargest(GROUPS).index]
    size = (max(6, 3.5 + 0.45 * len(grid.columns)), 1.6 + 0.22 * len(species))
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.add_subplot()
    image = axes.imshow(grid, cmap="Blues", vmin=0, aspect="auto")
    names = [textwrap.shorten(name, 40, placeholder=" …") for name in grid]
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(species)), species)
    figure.colorbar(image, label="fall in AUC")
    return figure
