"""Plots of a sweep: each swept key against the metrics, or else the variants side by side."""

import math
import warnings
from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from frame_plugins.studies.summary import Results, Row

PANELS = 3
_STYLE: Any = {
    "text.parse_math": False,  # Names are text, whatever dollar signs they hold.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


class Plot(NamedTuple):
    caption: str
    source: str
    """A data URI."""


def plots(results: Results) -> Iterator[Plot]:
    metrics = results.shown[:PANELS]
    for data_name, rows in results.tables.items():
        if not any(metric in row.scores for row in rows for metric in metrics):
            continue
        for key in results.study.grid or [""]:
            with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
                # The browser draws the text, and has fonts that matplotlib lacks.
                warnings.filterwarnings("ignore", "Glyph .* missing")
                figure = swept(rows, key, metrics) if key else side_by_side(rows, metrics)
                figure.savefig(file := BytesIO(), format="svg", metadata={"Date": None})
            where = f" on {data_name}" if data_name else ""
            yield Plot(
                f"{key or 'The variants'}{where}. Faint dots are seeds, and bars one standard"
                " deviation about their mean.",
                f"data:image/svg+xml;base64,{b64encode(file.getvalue()).decode()}",
            )


def swept(rows: list[Row], key: str, metrics: list[str]) -> Figure:
    """A line for each variant and each setting of the other swept keys."""
    lines: dict[str, list[Row]] = {}
    for row in rows:
        others = (f"{k}={value}" for k, value in row.trial.point.items() if k != key)
        lines.setdefault(", ".join([row.trial.variant.name, *others]), []).append(row)
    values = list(dict.fromkeys(row.trial.point[key] for row in rows))
    try:
        places, numeric = {value: float(value) for value in values}, True
    except ValueError:
        places, numeric = {value: float(n) for n, value in enumerate(values)}, False
    positive = [x for x in places.values() if x > 0]

    figure = Figure((11, 3.4 + 0.2 * (len(lines) // 3)), layout="constrained")
    for axes, metric in zip(
        figure.subplots(1, len(metrics), squeeze=False)[0], metrics, strict=True
    ):
        handles = []
        for number, members in enumerate(lines.values()):
            members = sorted(members, key=lambda row: places[row.trial.point[key]])
            xs, colour = [places[row.trial.point[key]] for row in members], f"C{number}"
            means, sds, *_ = zip(*(row.score(metric) for row in members), strict=True)
            style = "o-" if numeric else "o"
            handles.append(axes.errorbar(xs, means, sds, fmt=style, color=colour, capsize=3))
            for x, row in zip(xs, members, strict=True):
                seeds = list(row.scores.get(metric, {}).values())
                axes.plot([x] * len(seeds), seeds, ".", color=colour, alpha=0.35)
        if numeric and positive and max(positive) >= 50 * min(positive):
            axes.set_xscale("symlog", linthresh=min(positive), linscale=0.5)
            axes.minorticks_off()
        axes.set_xticks(list(places.values()), [_short(value) for value in places])
        axes.tick_params("x", labelrotation=30 * (sum(map(len, places)) > 36))
        axes.set(xlabel=key, ylabel=metric)
    if len(lines) > 1:
        names = [_short(name) for name in lines]
        figure.legend(handles, names, loc="outside upper center", ncols=3, frameon=False)
    return figure


def side_by_side(rows: list[Row], metrics: list[str]) -> Figure:
    figure = Figure((11, 0.9 + 0.32 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(metrics), squeeze=False, sharey=True)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        if not math.isnan(reference := rows[0].score(metric).mean):
            axes.axvline(reference, color="0.5", linestyle=":")
        for y, row in enumerate(rows):
            score, seeds = row.score(metric), list(row.scores.get(metric, {}).values())
            axes.plot(seeds, [y] * len(seeds), ".", color="C0", alpha=0.35)
            axes.errorbar(score.mean, y, xerr=score.sd, fmt="o", color="C0", capsize=3)
        axes.set(xlabel=metric, ylim=(len(rows) - 0.5, -0.5))
        axes.locator_params("x", nbins=5)
    panels[0].set_yticks(range(len(rows)), [_short(row.trial.label) for row in rows])
    return figure


def _short(name: str) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= 48 else f"{name[:23]}…{name[-24:]}"
