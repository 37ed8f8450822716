"""Plots of a sweep: each swept key against the metrics, or else the variants side by side."""

import math
from collections.abc import Iterator

from matplotlib.figure import Figure

from frame_wildlife.reports.charts import legend_below, short, styled, svg
from frame_wildlife.studies.exhibits import Plot
from frame_wildlife.studies.study import FOLD
from frame_wildlife.studies.summary import Results, Row

PANELS = 3


def plots(results: Results) -> Iterator[Plot]:
    for data_name, rows in results.tables.items():
        metrics = [m for m in results.shown[:PANELS] if any(m in row.scores for row in rows)]
        for key in ([key for key in results.study.grid if key != FOLD] or [""]) if metrics else []:
            with styled():
                figures = {
                    m: swept(rows, key, m) if key else side_by_side(rows, m) for m in metrics
                }
                sources = {metric: svg(figure) for metric, figure in figures.items()}
            yield Plot(
                f"{key or 'The variants'}{data_name and ' on '}{data_name}. Faint dots are"
                f" {results.unit}s, and bars one standard deviation about their mean.",
                sources,
            )
    yield from results.appendix.plots


def swept(rows: list[Row], key: str, metric: str) -> Figure:
    """A line for each variant and each setting of the other swept keys."""
    lines: dict[str, list[Row]] = {}
    for row in rows:
        others = (f"{k}={value}" for k, value in row.trial.point.items() if k not in (key, FOLD))
        lines.setdefault(", ".join([row.trial.variant.name, *others]), []).append(row)
    values = list(dict.fromkeys(row.trial.point[key] for row in rows))
    try:
        places, numeric = {value: float(value) for value in values}, True
    except ValueError:
        places, numeric = {value: float(n) for n, value in enumerate(values)}, False
    positive = [x for x in places.values() if x > 0]

    axes, handles = (figure := Figure((3.5, 2.6))).add_subplot(), {}
    for number, (name, members) in enumerate(lines.items()):
        members = sorted(members, key=lambda row: places[row.trial.point[key]])
        xs, colour = [places[row.trial.point[key]] for row in members], f"C{number}"
        means, sds, *_ = zip(*(row.score(metric) for row in members), strict=True)
        style = "o-" if numeric else "o"
        handles[name] = axes.errorbar(xs, means, sds, fmt=style, color=colour, capsize=3)
        for x, row in zip(xs, members, strict=True):
            axes.plot([x] * len(row.values(metric)), row.values(metric), ".", c=colour, alpha=0.35)
    if numeric and positive and max(positive) >= 50 * min(positive):
        axes.set_xscale("symlog", linthresh=min(positive), linscale=0.5)
        axes.minorticks_off()
    axes.set_xticks(list(places.values()), [short(value) for value in places])
    axes.tick_params("x", labelrotation=90 * (sum(map(len, places)) > 28))
    axes.set(xlabel=key, ylabel=metric)
    if len(handles) > 1:
        legend_below(figure, handles)
    return figure


def side_by_side(rows: list[Row], metric: str) -> Figure:
    axes = (figure := Figure((3, 0.4 + 0.32 * len(rows)))).add_subplot()
    if not math.isnan(reference := rows[0].score(metric).mean):
        axes.axvline(reference, color="0.5", linestyle=":")
    for y, row in enumerate(rows):
        score, values = row.score(metric), row.values(metric)
        axes.plot(values, [y] * len(values), ".", color="C0", alpha=0.35)
        axes.errorbar(score.mean, y, xerr=score.sd, fmt="o", color="C0", capsize=3)
    axes.set(xlabel=metric, ylim=(len(rows) - 0.5, -0.5))
    axes.locator_params("x", nbins=4)
    axes.set_yticks(range(len(rows)), [short(row.trial.label) for row in rows])
    return figure
