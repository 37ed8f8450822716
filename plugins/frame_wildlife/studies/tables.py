"""The tables as cells of plain text, and those cells as Markdown and LaTeX."""

import math
from collections.abc import Callable, Iterator

from pylatexenc.latexencode import unicode_to_latex

from frame_wildlife.reports.pages import markdown_text
from frame_wildlife.studies.exhibits import Cell, Table
from frame_wildlife.studies.summary import Estimate, Results, Row

ABSENT = "n/a"


def tables(results: Results) -> Iterator[Table]:
    """For each data set, the scores and then the differences."""
    shown, unit = results.shown, results.unit
    for data_name, rows in results.tables.items():
        where = f" on {data_name}" if data_name else ""
        best = {metric: results.best(rows, metric) for metric in shown}
        folds = unit == "fold"
        yield Table(
            f"Scores{where}: mean ± standard deviation over {unit}s{' [95% interval]' * folds}",
            ["variant", "runs", *shown, "parameters", "training time"],
            [
                [
                    Cell(row.trial.label),
                    Cell(f"{len(row.finished)} of {row.planned}"),
                    *(Cell(_spread(row.score(m), folds), row in best[m]) for m in shown),
                    *map(Cell, _costs(row)),
                ]
                for row in rows
            ],
            results.conclusion(rows),
        )
        if len(rows) > 1 and shown:
            yield Table(
                f"Difference from '{rows[0].trial.label}'{where}, paired by {unit} [95% interval]",
                ["variant", *shown],
                [
                    [
                        Cell(row.trial.label),
                        *(Cell(_interval(row.difference(rows[0], m))) for m in shown),
                    ]
                    for row in rows[1:]
                ],
            )
    yield from results.appendix.tables


def markdown(results: Results) -> str:
    blocks = [f"# {markdown_text(results.study.title)}"]
    blocks += [f"> {warning}" for warning in results.warnings()]
    for table in tables(results):
        header, *rows = _written(table, markdown_text, "**{}**")
        rule = ["---", *["---:"] * (len(header) - 1)]
        lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        blocks += [markdown_text(table.caption), "\n".join(lines), markdown_text(table.conclusion)]
    return "\n\n".join(filter(None, [*blocks, *map(markdown_text, results.remarks())])) + "\n"


def latex(results: Results) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    lines += [f"% {_latex_text(remark)}" for remark in results.remarks()]
    for table in tables(results):
        # The empty group keeps a row's opening `[` or `*` from being read as part of `\\`.
        header, *rows = (
            "{}" * row[0].startswith(("[", "*")) + " & ".join(row) + r" \\"
            for row in _written(table, _latex_text, r"\textbf{{{}}}")
        )
        caption = [
            f"{results.study.title}. {table.caption}.",
            table.conclusion,
            *results.warnings(),
        ]
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex_text(' '.join(caption))}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _written(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    return [
        [(bold if cell.best else "{}").format(escape(cell.text)) for cell in row]
        for row in ([*map(Cell, table.header)], *table.rows)
    ]


def _spread(score: Estimate, with_interval: bool) -> str:
    if math.isnan(score.mean):
        return ABSENT
    interval = f" [{score.low:.4f}, {score.high:.4f}]" * with_interval
    return f"{score.mean:.4f}" + ("" if math.isnan(score.sd) else f" ± {score.sd:.4f}{interval}")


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
    time = f"{seconds / 3600:.1f} h" if seconds >= 7200 else f"{seconds:,.1f} s"
    return [
        f"{count / 1e6:.2f} M" if count >= 1e5 else f"{count:,.0f}",
        time if seconds else ABSENT,  # A fit with no epochs is not timed.
    ]


def _latex_text(text: str) -> str:
    encoded: str = unicode_to_latex(" ".join(text.split()), unknown_char_warning=False)
    return encoded.replace("|", r"{\textbar}")  # The default font has a dash in its place.
