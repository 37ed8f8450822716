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
            recipe = recipe.lasting(epochs, saved["budget"].get("skipped", {}))
        else:
            self.timetable = timetable_within(parts, seconds_in(budget.time), started)
            recipe = recipe.lasting(self.timetable.epochs, {})
        with keeping_notes(quietly=True):  # Its notes have been said, and its settings judged.
            self.parts = assemble(recipe, parts.registry, parts.dataset, parts.device, True)

    def skips(self, stage: str, epoch: int) -> bool:
        """Whether to leave out this epoch, counted from 1. The schedule then jumps over it."""
        budget = self.parts.recipe.budget
        if budget is None or budget.skipped is None:
            return False
        if self.timetable and distributed.anyone(self.timetable.is_behind(stage, epoch)):
            budget.skipped.setdefault(stage, []).append(epoch)
            note(f"The machine has slowed, so epoch {epoch} of '{stage}' is left out.")
            if distributed.rank() == 0:
                files.write_recipe(self.folder, self.parts)
        return epoch in budget.skipped.get(stage, ())
