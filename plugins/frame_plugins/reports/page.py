"""The run report: one page that opens with no network."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import NonNegativeInt, PositiveInt

import frame

PROBLEMS_SHOWN = 50
MEANINGS = {
    "mAP": "mean average precision: how near the top all of a photo's matches are",
    "rank1": "share of photos whose first match is the same individual",
    "rank5": "share of photos with the same individual among the first five",
    "mINP": "precision at the hardest match",
    "embedding_mAP": "mAP by the embedding alone; likewise the other embedding_ scores",
    "matched_mAP": "mAP with matched points, before re-ranking; likewise the other matched_ scores",
    "top1": "share of samples whose first class is the recorded one",
    "top5": "share with the recorded class among the first five",
    "top30": "share with the recorded class among the first thirty",
    "top30_error": "1 − top30",
    "precision": "share of a class's first guesses that are right, averaged over classes",
    "recall": "share of a class's samples that are guessed first, averaged over classes",
}


class Report:
    """Write `report.html`, with pictures of `examples` samples.

    Ranked matches are sought among at most `gallery` photos.
    """

    def __init__(self, *, examples: NonNegativeInt = 6, gallery: PositiveInt = 48) -> None:
        self.examples, self.gallery = examples, gallery

    def __call__(self, event: frame.Event) -> None:
        if event.name != "finished" or event.run is None or event.dataset is None:
            return
        # Matplotlib is slow to load, and checking a recipe imports this file.
        from frame_plugins.reports.curves import curves
        from frame_plugins.reports.examples import illustrate

        run, dataset = event.run, event.dataset
        try:
            panels = illustrate(run, dataset, self.examples, self.gallery)
            failure = ""
        except Exception as error:  # Any plugin's code runs here, and the scores still need a page.
            panels, failure = [], f"The report has no pictures of this model: {error!r}"
            frame.note(failure)
        history = pd.read_csv(run.folder / "history.csv", converters={"stage": frame.unguard})
        templates = FileSystemLoader(Path(__file__).parent)
        environment = Environment(loader=templates, autoescape=True, undefined=StrictUndefined)
        page = environment.get_template("page.html").render(
            **_summary(run, dataset, history),
            curves=curves(history),
            panels=panels,
            failure=failure,
        )
        with frame.atomic(run.folder / "report.html") as scratch:
            scratch.write_text(page, encoding="utf-8")


def _summary(run: frame.Run, dataset: frame.Dataset, history: pd.DataFrame) -> dict[str, Any]:
    def text(name: str) -> str:
        return (run.folder / name).read_text(encoding="utf-8")

    metrics = run.metrics
    names = list(dict.fromkeys(name for scores in metrics.values() for name in scores))
    return {
        "name": run.recipe.get("name") or run.folder.name,
        "data": run.recipe["data"].get("path") or run.recipe["data"]["use"],
        "simulated": "simulated" in run.recipe["data"]["use"],
        "counts": {split: len(rows) for split, rows in dataset.splits().items()},
        "card": json.loads(text("model.json")),
        "epochs": len(history),
        "seconds": history["seconds"].sum(),
        "metrics": metrics,
        "metric_names": names,
        "meanings": {name: MEANINGS[name] for name in names if name in MEANINGS},
        "notes": [line for line in text("notes.txt").splitlines() if line],
        "problems": dataset.problems[:PROBLEMS_SHOWN],
        "skipped": sum(problem.skipped for problem in dataset.problems),
        "flagged": sum(not problem.skipped for problem in dataset.problems),
        "recipe": text("recipe.yaml"),
    }
