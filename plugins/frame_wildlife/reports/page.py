"""Writing a run's report, its model card, and its scores sample by sample."""

import json
import random
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch

import frame
from frame_wildlife.nn import Locator
from frame_wildlife.reports import card
from frame_wildlife.reports.curves import curves, drawn
from frame_wildlife.reports.examples import seen_by
from frame_wildlife.reports.judging import MEANINGS, score_table
from frame_wildlife.reports.mistakes import by_class, mistakes
from frame_wildlife.reports.pages import render
from frame_wildlife.reports.redaction import Redactor
from frame_wildlife.reports.scoring import Names, Scored, explained, score_again
from frame_wildlife.reports.sections import Table, as_table, read_section
from frame_wildlife.reports.views import purpose

PROBLEMS_SHOWN = 50
# The head of the page counts the data, and tells records from the points of a background.
_SAID_ELSEWHERE = re.compile(r"(.* epoch \d+: loss \S+|Data: \S+, with .* samples\.)?")
# It is named as it was typed, and so need not have the shape of a path.
_OUT_FOLDER = re.compile(r"^(Training on [^,]*), into .*")
_KEPT = re.compile(r"^(Skipped [\d,]+ samples) and kept [\d,]+:")


def write_report(
    run: frame.Run,
    dataset: frame.Dataset,
    evaluators: Mapping[str, frame.Evaluator] | None = None,
    *,
    title: str = "",
    examples: int = 6,
    measured: int = 48,
    untrained: bool = True,
    locator: frame.Factory[Locator] | None = None,
) -> None:
    """Write `report.html`, `model_card.md`, `scores.csv` and `ranking.csv` in the run's folder.

    `evaluators` are those that gave the run's scores. Without them, the run is scored again.
    """
    failures: list[str] = []
    redactor = Redactor.of_run(run, dataset)

    @contextmanager
    def part(name: str) -> Iterator[None]:
        try:
            with _undisturbed(run):
                yield
        except Exception as error:  # Any plugin's code runs here, and the scores still need a page.
            failures.append(f"The report has no {name}: {error!r}")
            frame.note(failures[-1])

    history = pd.read_csv(run.folder / "history.csv", converters={"stage": frame.unguard})
    names, metrics = Names(dataset), run.metrics
    scored: dict[str, Scored] = {}
    with part("scores by sample"):
        evaluators = evaluators or score_again(run, dataset, run.model)[1]
        scored = explained(names, {k: each for k, each in evaluators.items() if k in metrics})
    before: dict[str, dict[str, float]] = {}
    scored_before: dict[str, Scored] = {}
    if untrained and len(history):
        with part("scores of the untrained model"):
            before, evaluators = score_again(run, dataset, run.untrained())
            scored_before = explained(names, evaluators)

    split = min([*metrics, *dataset.splits()], key=lambda name: (name != "test", name == "train"))
    main, panels, sections = scored.get(split), [], []
    if examples and main:
        with part("pictures of mistakes"):
            panels.append(mistakes(main, examples))
    if examples:
        with part("pictures of this model"):
            panels += seen_by(run, names, split, main, examples, measured, locator)
    for file in sorted(run.folder.glob("sections/*.json")):
        with part(f"section from {file.name}"):
            sections.append(read_section(file, run.folder, redactor))

    values = _facts(run, names, history, redactor) | {
        "title": title or f"{run.recipe['name']}, seed {run.recipe['seed']}",
        "scores": [
            score_table(name, each, scored.get(name), before.get(name, {}), scored_before.get(name))
            for name, each in sorted(metrics.items(), key=lambda item: item[0] != split)
        ],
        "limits": [*card.limits(run, names, main), *(t for each in sections for t in each.limits)],
        "classes": main and as_table(by_class(main), f"On '{split}'.", "scores.csv"),
        "panels": panels,
        "sections": sections,
        "failures": [*map(redactor.message, failures)],
    }
    values = redactor.throughout(values)
    if scored:
        for name, table in (("scores.csv", Scored.scores), ("ranking.csv", Scored.ranking)):
            frame.write_table(pd.concat(map(table, scored.values())), run.folder / name)
    frame.write_text(run.folder / "model_card.md", render("reports/model_card.md", **values))
    charts = curves(history, run.recipe["losses"], before.get("val", {}), metrics.get("val", {}))
    page = render(
        "reports/page.html",
        **values,
        charts=[(chart, drawn(chart)) for chart in charts],
        recipe=run.shareable_recipe,
    )
    frame.write_text(run.folder / "report.html", page)


def _facts(
    run: frame.Run, names: Names, history: pd.DataFrame, redactor: Redactor
) -> dict[str, Any]:
    def text(name: str) -> str:
        return (run.folder / name).read_text(encoding="utf-8")

    dataset, recipe = names.dataset, run.recipe
    measures = dict.fromkeys(name for scores in run.metrics.values() for name in scores)
    filtered = sum(problem.filtered for problem in dataset.problems)
    stored, splits = json.loads(text("model.json")), card.splits(names)
    counts = [[split, *(f"{n:,}" for n in row)] for split, *row in splits.itertuples()]
    notes = (line for line in text("notes.txt").splitlines() if not _SAID_ELSEWHERE.fullmatch(line))
    if "presences" in run.facts:  # That count would add the background to the records.
        notes = (_KEPT.sub(r"\1:", line) for line in notes)
    problems = sorted(dataset.problems, key=lambda each: each.filtered)[:PROBLEMS_SHOWN]
    return {
        "run": run,
        "data": card.data_name(recipe["data"]),
        "contents": card.contents(run, names),
        "training": card.training(run, history, stored["parameters"]),
        "label": dataset.label_column,
        "simulated": dataset.simulated,
        "splits": Table("", ["split", *splits], counts),
        "protocol": card.protocol(run),
        "weights": card.starting_weights(run),
        "card": {key: stored[key] for key in ("data", "versions")},
        "seconds": history["seconds"].sum(),
        "meanings": {name: MEANINGS[name] for name in measures if name in MEANINGS},
        "losses": {
            name: f"{term['weight']:g} × {purpose(run, 'loss', term['use'])}"
            for name, term in recipe["losses"].items()
            if f"loss.{name}" in history
        },
        "notes": [redactor.message(_OUT_FOLDER.sub(r"\1.", line)) for line in notes],
        "problems": [(each, redactor.message(str(each))) for each in problems],
        "skipped": sum(problem.skipped and not problem.filtered for problem in dataset.problems),
        "filtered": filtered,
        "flagged": sum(not problem.skipped for problem in dataset.problems),
    }


@contextmanager
def _undisturbed(run: frame.Run) -> Iterator[None]:
    """Seed torch, and afterwards put the random generators and the model's mode back."""
    device = frame.device_of(run.model)
    python, numpy = random.getstate(), np.random.get_state()
    modes = {module: module.training for module in run.model.modules()}
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.default_generator.manual_seed(run.recipe["seed"])
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        for module, training in modes.items():
            module.training = training
