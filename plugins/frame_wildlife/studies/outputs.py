"""The files that a sweep writes, and how an earlier sweep's are told from anyone else's."""

import json
import re
from collections.abc import Collection
from pathlib import Path

import frame
from frame_wildlife.reports.card import data_name
from frame_wildlife.reports.judging import MEANINGS
from frame_wildlife.reports.pages import render
from frame_wildlife.studies.plots import plots
from frame_wildlife.studies.shareable import shareable
from frame_wildlife.studies.summary import Results
from frame_wildlife.studies.tables import latex, markdown, tables

BEGINNINGS = {
    "sweep.json": rb'\{\s*"format": 1,\s*"study": ',
    "results.csv": rb"variant,seed,[^\n]*parameters,seconds,status,folder,error(,warning)?\r?\n",
    "summary.csv": rb"variant,[^\n]*metric,runs,mean,sd,difference,difference_low,",
    "table.md": rb"# [^\n]*\n.*Scores[^\n]*: mean \S+ standard deviation over [^\n]*\s+\| variant",
    "table.tex": rb"% Needs \\usepackage\{booktabs,graphicx\}\.",
    "report.html": rb"<!doctype html>.*\.runs td, \.runs th \{",
}


def check_outputs(out: Path, inputs: Collection[Path], overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise frame.FrameError(f"{out} is a file; give --out a folder")
    for name in BEGINNINGS:
        frame.check_output(out / name, _is_a_sweeps, inputs=inputs, overwrite=overwrite)


def _is_a_sweeps(file: Path) -> bool:
    """A sweep writes its record first. A table with none beside it is a copy that someone kept."""
    with file.open("rb") as stream:
        alike = re.match(BEGINNINGS[file.name], stream.read(2**20), re.DOTALL)
    return bool(alike) and file.with_name("sweep.json").exists()


def write_outputs(results: Results, out: Path) -> None:
    record = {"format": 1, "study": results.study.source, "profile": results.profile}
    frame.write_text(out / "sweep.json", json.dumps(record, indent=2) + "\n")
    frame.write_table(results.runs(), out / "results.csv")
    frame.write_table(results.summary(), out / "summary.csv")
    _write_reports(shareable(results, out), out)


def _write_reports(results: Results, out: Path) -> None:
    frame.write_text(out / "table.md", markdown(results))
    frame.write_text(out / "table.tex", latex(results))
    measures = [metric.rpartition(".")[2] for metric in results.shown]
    page = render(
        "studies/report.html",
        results=results,
        data=data_name(results.outcomes[0].trial.resolved["data"]),
        tables=list(tables(results)),
        plots=list(plots(results)),
        meanings={name: MEANINGS[name] for name in measures if name in MEANINGS},
        has_page=lambda folder: (out / folder / "report.html").exists(),
    )
    frame.write_text(out / "report.html", page)
