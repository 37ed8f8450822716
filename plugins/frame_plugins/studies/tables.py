"""The tables as cells of plain text, and those cells as Markdown and LaTeX."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from pylatexenc.latexencode import unicode_to_latex

from frame_plugins.studies.summary import Estimate, Results, Row

ABSENT = "n/a"


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def tables(results: Results) -> Iterator[Table]:
    """For each data set, the scores and then the differences."""
    shown, seeds = results.shown, len(results.study.seeds)
    for data_name, rows in results.tables.items():
        where = f" on {data_name}" if data_name else ""
        yield Table(
            f"Scores{where}: mean ± standard deviation over seeds",
            ["variant", "runs", *shown, "parameters", "training time"],
            [
                [
                    row.trial.label,
                    f"{len(row.finished)} of {seeds}",
                    *(_spread(row.score(metric)) for metric in shown),
                    *_costs(row),
                ]
                for row in rows
            ],
        )
        if len(rows) > 1 and shown:
            yield Table(
                f"Difference from '{rows[0].trial.label}'{where}, paired by seed [95% interval]",
                ["variant", *shown],
                [
                    [row.trial.label, *(_interval(row.difference(rows[0], m)) for m in shown)]
                    for row in rows[1:]
                ],
            )


def markdown(results: Results) -> str:
    blocks = [f"# {_markdown_text(results.study.title)}"]
    for table in tables(results):
        header, *rows = ([*map(_markdown_text, row)] for row in (table.header, *table.rows))
        rule = ["---", *["---:"] * (len(header) - 1)]
        lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        blocks += [_markdown_text(table.caption), "\n".join(lines)]
    return "\n\n".join([*blocks, *map(_markdown_text, results.remarks())]) + "\n"


def latex(results: Results) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    lines += [f"% {_latex_text(remark)}" for remark in results.remarks()]
    for table in tables(results):
        # The empty group keeps a row's opening `[` or `*` from being read as part of `\\`.
        header, *rows = (
            "{}" * row[0].startswith(("[", "*")) + " & ".join(map(_latex_text, row)) + r" \\"
            for row in (table.header, *table.rows)
        )
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex_text(f'{results.study.title}. {table.caption}.')}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _spread(score: Estimate) -> str:
    if math.isnan(score.mean):
        return ABSENT
    return f"{score.mean:.4f}" + ("" if math.isnan(score.sd) else f" ± {score.sd:.4f}")


def _interval(gap: Estimate) -> str:
    if math.isnan(gap.mean):
        return ABSENT
    return f"{gap.mean:+.4f}" + (
        "" if math.isnan(gap.sd) else f" [{gap.low:+.4f}, {gap.high:+.4f}]"
    )


def _costs(row: Row) -> list[str]:
    if not row.finished:
        return [ABSENT, ABSENT]
    count, seconds = row.cost("parameters"), row.cost("seconds")
    return [
        f"{count / 1e6:.2f} M" if count >= 1e5 else f"{count:,.0f}",
        f"{seconds / 3600:.1f} h" if seconds >= 7200 else f"{seconds:,.1f} s",
    ]


def _markdown_text(text: str) -> str:
    """Only what could act is escaped, since the file is also read as it is."""
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*|~$]|(?<=\])[(\[:]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _latex_text(text: str) -> str:
    encoded: str = unicode_to_latex(" ".join(text.split()), unknown_char_warning=False)
    return encoded.replace("|", r"{\textbar}")  # The default font has a dash in its place.
