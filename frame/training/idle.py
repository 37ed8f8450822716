"""Settings that are valid, and that could change nothing in this run."""

from collections.abc import Iterator, Sequence

from frame.config.schema import Recipe, Stage
from frame.contracts.dataset import Dataset
from frame.contracts.errors import suggest
from frame.registry.options import Fault
from frame.registry.plugins import Registry


def idle_settings(recipe: Recipe, registry: Registry, dataset: Dataset) -> Iterator[Fault]:
    """Only those that the user has added: an inherited one may be left idle by a later change."""
    if recipe.train.validate_every and "val" not in dataset.splits():
        text = "scores the split 'val', and the data has none; hold one out with data.val=0.2"
        yield ("train", "validate_every"), text
    held_out = dataset.splits().keys() - {"train"}
    if (only := recipe.train.score_only) and only not in held_out:
        yield ("train", "score_only"), f"the data has no split '{only}'; {suggest(only, held_out)}"
    for find in (_overruled_by_stages, _in_no_stage, _unused_optimizers, _declared):
        for keys, text in find(recipe):
            if recipe.is_added(keys, registry):
                yield keys, f"would change nothing, since {text}"


def _overruled_by_stages(recipe: Recipe) -> Iterator[Fault]:
    for key in Stage.model_fields if recipe.stages else ():
        stages = [("stages", name, key) for name in recipe.stages]
        overruled = all(getattr(stage, key) is not None for stage in recipe.stages.values())
        given = getattr(recipe.train, key) is not None
        if given and overruled and _is_later(recipe, ("train", key), stages):
            yield ("train", key), f"every stage has its own; set {'.'.join(stages[-1])}"


def _in_no_stage(recipe: Recipe) -> Iterator[Fault]:
    weighted = [name for name, term in recipe.losses.items() if term.wiring.weight]
    for key, names in (("losses", weighted), ("augment", list(recipe.augment))):
        chosen = [getattr(stage, key) for stage in recipe.plan().values()]
        lists = [
            ("train", key) if getattr(stage, key) is None else ("stages", name, key)
            for name, stage in (recipe.stages or {"": Stage()}).items()
        ]
        for name in names:
            unused = all(each is not None and name not in each for each in chosen)
            if unused and _is_later(recipe, (key, name), lists):
                yield (key, name), f"no stage uses it; add it to {'.'.join(lists[-1])}"


def _unused_optimizers(recipe: Recipe) -> Iterator[Fault]:
    plan = recipe.plan()
    if recipe.train.other_optimizers and not any(stage.step for stage in plan.values()):
        yield ("train", "other_optimizers"), "only a `step` uses them; set train.step"
    for name, stage in recipe.stages.items():
        if stage.other_optimizers and not plan[name].step:
            yield ("stages", name, "other_optimizers"), "only a `step` uses them; set one"


def _declared(recipe: Recipe) -> Iterator[Fault]:
    for keys, factory in recipe.components():
        for option, reason in factory.options.idle_options().items():
            yield (*keys, option), reason


def _is_later(recipe: Recipe, keys: tuple[str, ...], others: Sequence[tuple[str, ...]]) -> bool:
    return all(recipe.origin(keys).layer > recipe.origin(other).layer for other in others)
