"""The run report."""

from typing import Any

from pydantic import NonNegativeInt, PositiveInt

import frame
from frame_wildlife.nn import Locator

QUICKLY_SCORED = 600


class Report:
    """Write `report.html`, `model_card.md`, and each sample's `scores.csv` and `ranking.csv`.

    Each panel pictures `examples` samples. `untrained` also scores the model as it was before
    training. That takes as long as scoring the run, so by default it is done only where at most 600
    samples are held out. The share of kept patches that lie on the animal is measured on `gallery`
    photos, by the data's own masks or else by the `locator`'s. An empty `title` is the recipe's
    name and seed, or in a sweep the variant's.

    An observer listed before this one adds a section by writing `sections/NAME.json` in the run's
    folder, with a `title` and any of `text`, `limits` (sentences), `figures` (PNG) and `tables`
    (CSV). The last two are lists of `{"file": path from the run's folder, "caption": text}`.
    """

    def __init__(
        self,
        dataset: frame.Dataset | None = None,
        *,
        examples: NonNegativeInt = 6,
        gallery: PositiveInt = 48,
        untrained: bool | None = None,
        locator: frame.Factory[Locator] | None = None,
        title: str = "",
    ) -> None:
        splits = {} if dataset is None else dataset.splits()
        held_out = sum(len(rows) for name, rows in splits.items() if name != "train")
        self.rescores = held_out <= QUICKLY_SCORED if untrained is None else untrained
        self.options: dict[str, Any] = {"examples": examples, "measured": gallery, "title": title}
        self.options |= {"untrained": self.rescores, "locator": locator}

    def __call__(self, event: frame.Event) -> None:
        if event.name != "finished" or event.run is None or event.dataset is None:
            return
        # Matplotlib is slow to load, and checking a recipe imports this file.
        from frame_wildlife.reports import write_report

        write_report(event.run, event.dataset, event.evaluators, **self.options)
