"""Keeping a run to its budget, in a way that its saved recipe repeats."""

from pathlib import Path

from frame.config.budget import seconds_in
from frame.contracts.notes import keeping_notes, note
from frame.files import run_files as names
from frame.runs import folder as files
from frame.training import distributed
from frame.training.assemble import Assembly, assemble
from frame.training.pace import Timetable, timetable_within


class Timekeeper:
    """Its `parts` have the epochs that fit the budget. A run that has begun keeps what it chose."""

    def __init__(self, parts: Assembly, folder: Path, started: float) -> None:
        self.parts, self.folder, recipe = parts, folder, parts.recipe
        self.timetable: Timetable | None = None
        if not (budget := recipe.budget) or budget.asked_epochs is not None:
            return
        if (folder / names.RECIPE).exists():
            saved = files.read_recipe(folder)
            epochs = {n: saved["stages"].get(n, saved["train"])["epochs"] for n in recipe.plan()}
            recipe = recipe.lasting(epochs, saved["budget"].get("revised", {}))
        else:
            self.timetable = timetable_within(parts, seconds_in(budget.time), started)
            recipe = recipe.lasting(self.timetable.epochs, {})
        with keeping_notes(quietly=True):  # Its notes have been said, and its settings judged.
            self.parts = assemble(recipe, parts.registry, parts.dataset, parts.device, True)

    def length(self, stage: str, done: int, epochs: int) -> int:
        """How many epochs the stage is to have, now that so many are `done` of its `epochs`."""
        budget = self.parts.recipe.budget
        if budget is None or budget.revised is None:
            return epochs
        if self.timetable and done < epochs:
            fitting = distributed.collect(self.timetable.revised(stage, done, epochs))[0]
            if fitting != epochs:
                budget.revised.setdefault(stage, []).append((done, fitting))
                note(f"To keep to the budget, '{stage}' now has {fitting:,} epochs.")
                if distributed.rank() == 0:
                    files.write_recipe(self.folder, self.parts)
        return [epochs, *(to for after, to in budget.revised.get(stage, ()) if after <= done)][-1]
