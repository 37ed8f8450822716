"""Keeping a run to its budget, in a way that its saved recipe repeats."""

from pathlib import Path

from frame.config.budget import resized, seconds_in, size_of
from frame.config.schema import load_sized
from frame.contracts.notes import keeping_notes, note
from frame.files import run_files as names
from frame.runs import folder as files
from frame.training import distributed
from frame.training.assemble import Assembly, assemble
from frame.training.pace import Timetable, TooShort, timetable_within

SCARCE, AMPLE = 0.5, 1.5
"""With these shares of its own epochs in the time, a recipe tries a smaller or a larger size."""


class Timekeeper:
    """Its `parts` have a size and epochs that fit the budget. A begun run keeps what it chose."""

    def __init__(self, parts: Assembly, folder: Path, started: float) -> None:
        self.parts, self.folder = parts, folder
        self.timetable: Timetable | None = None
        if not (budget := parts.recipe.budget) or budget.asked_epochs is not None:
            return
        if (folder / names.RECIPE).exists():
            saved = files.read_recipe(folder)
            parts = _at_size(parts, size_of(saved)) if "asked_size" in saved["budget"] else parts
            stages, revised = parts.recipe.plan(), saved["budget"].get("revised", {})
            epochs = {n: saved["stages"].get(n, saved["train"])["epochs"] for n in stages}
            recipe = parts.recipe.lasting(epochs, revised)
        else:
            parts, self.timetable = _fitted(parts, seconds_in(budget.time), started)
            recipe = parts.recipe.lasting(self.timetable.epochs, {})
            if budget.sizes:
                note(f"The budget has chosen {budget.sizes.key}={size_of(recipe.dump())}.")
            note(str(self.timetable))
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


def _fitted(asked: Assembly, seconds: float, started: float) -> tuple[Assembly, Timetable]:
    """A larger size is taken only if the recipe's own epochs still fit."""
    budget, wanted = asked.recipe.budget, sum(e.epochs for e in asked.recipe.plan().values())
    if not (budget and budget.sizes and wanted):
        return asked, timetable_within(asked, seconds, started)

    def tried(parts: Assembly) -> tuple[float, Assembly, Timetable | TooShort]:
        try:
            timetable = timetable_within(parts, seconds, started)
        except TooShort as refusal:
            return 0, parts, refusal
        return sum(timetable.epochs.values()) / wanted, parts, timetable

    own, sizes = size_of(asked.recipe.dump()), sorted(budget.sizes.values)
    smaller, larger = [each for each in sizes if each < own], [each for each in sizes if each > own]
    share, parts, timetable = tried(asked)
    while larger and share >= AMPLE and (grown := tried(_at_size(asked, larger.pop(0))))[0] >= 1:
        share, parts, timetable = grown
    while smaller and share < SCARCE:
        share, parts, timetable = tried(_at_size(asked, smaller.pop()))
    if isinstance(timetable, TooShort):
        raise timetable
    return parts, timetable


def _at_size(asked: Assembly, size: int) -> Assembly:
    own = asked.recipe.dump()
    with keeping_notes(quietly=True):
        overrides = {"budget.asked_size": size_of(own)}
        recipe, dataset = load_sized(asked.registry, resized(own, size), overrides, None, None)
        return assemble(recipe, asked.registry, dataset, asked.device, True)
