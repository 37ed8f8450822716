"""A run's history as small charts."""

from io import BytesIO

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from frame_plugins.reports.pictures import data_uri

COLUMNS = 4


def curves(history: pd.DataFrame) -> str | None:
    """One picture with a chart for each recorded value, or None if nothing was trained."""
    names = [
        name
        for name in history.select_dtypes("number").dropna(axis=1, how="all")
        if name not in ("stage", "epoch", "seconds")
    ]
    if not names:
        return None
    rows = -(-len(names) // COLUMNS)
    figure = Figure(figsize=(11, 2.2 * rows))
    # Fixed margins: a layout engine would draw everything twice.
    figure.subplots_adjust(0.06, 0.21 / rows, 0.99, 1 - 0.14 / rows, wspace=0.33, hspace=0.6)
    stages = history.groupby("stage", sort=False)
    for place, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, COLUMNS, place)
        lines = [axes.plot(part.index + 1, part[name], ".-")[0] for _, part in stages]
        axes.set_title(name, loc="left", fontsize=10, parse_math=False)
        axes.set_xlabel("epoch", fontsize=8, labelpad=1)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        if place == 1 and len(lines) > 1:
            legend = axes.legend(lines, history["stage"].unique(), fontsize=8, frameon=False)
            for label in legend.get_texts():
                label.set_parse_math(False)
    file = BytesIO()
    figure.savefig(file, format="png", dpi=130)
    return data_uri(file.getvalue(), "png")
