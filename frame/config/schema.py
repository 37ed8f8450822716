"""The keys of a recipe, and its validation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
)

from frame.config.budget import Budget, Revisions, size_of
from frame.config.forms import form_of, read_form
from frame.config.layers import Overrides, RecipeSource, compose, error_at, origin_of
from frame.config.opening import choose_dataset, open_dataset
from frame.config.sizing import Traits
from frame.config.wrapping import Written, hand_inwards, located, unapplied
from frame.contracts import components as contracts
from frame.contracts.dataset import Dataset
from frame.contracts.errors import FrameError, suggest
from frame.contracts.notes import keeping_notes
from frame.files.yaml_reader import Origin, Section
from frame.registry import factory
from frame.registry.entries import Entry
from frame.registry.factory import Factory, Resolution
from frame.registry.options import Fault, Options, dotted, faults_of, invalid, without
from frame.registry.plugins import Registry
from frame.registry.sources import Plugins


class Wiring(Options):
    inputs: Annotated[list[str], Field(min_length=1)]
    weight: NonNegativeFloat = 1.0
    ramp_epochs: NonNegativeInt = 0


@dataclass(frozen=True)
class Term:
    """An entry of `losses`: one map holds both the loss's options and its wiring."""

    loss: Factory[contracts.Loss]
    wiring: Wiring

    def dump(self) -> dict[str, Any]:
        return self.loss.dump() | self.wiring.model_dump()

    @classmethod
    def _validate(cls, spec: Any, info: ValidationInfo) -> "Term":
        if not isinstance(spec, Mapping):
            raise invalid([((), "expected a map with `use` and `inputs`")])
        faults: list[Fault] = []
        try:
            wiring = Wiring.model_validate({k: spec[k] for k in spec if k in Wiring.model_fields})
        except ValidationError as error:
            faults += faults_of(error)
        try:
            loss = factory.resolve("loss", without(spec, *Wiring.model_fields), info.context)
        except ValidationError as error:
            for keys, text in faults_of(error):
                hint = suggest(keys[-1], Wiring.model_fields)
                near = text.startswith("unknown key") and hint.startswith("did you")
                faults.append((keys, f"unknown key; {hint}" if near else text))
        if faults:
            raise invalid(faults)
        return cls(loss, wiring)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return factory.component_schema("loss", cls._validate, cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        return {"x-frame-kind": "loss"}


class Stage(Options):
    """A stage takes from `train` each key that it leaves out."""

    epochs: NonNegativeInt | None = None
    sampler: Factory[contracts.Sampler] | None = None
    optimizer: Factory[contracts.AnyOptimizer] | None = None
    other_optimizers: dict[str, Factory[contracts.AnyOptimizer]] | None = None
    schedule: Factory[contracts.Schedule] | None = None
    step: Factory[contracts.Step] | None = None
    losses: list[str] | None = None
    augment: list[str] | None = None
    freeze: list[str] | None = None
    clip_norm: PositiveFloat | None = None


class Train(Stage):
    epochs: NonNegativeInt
    accumulate: PositiveInt = 1
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    compile: bool = False
    workers: NonNegativeInt | None = None
    checkpoint_minutes: NonNegativeFloat = 10.0
    validate_every: NonNegativeInt = 0
    best: str | None = None
    patience: PositiveInt | None = None
    eval_batch: PositiveInt = 32
    score_only: str | None = None


class Recipe(Options):
    format: Literal[1] = 1
    name: str
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    split_seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    init: Path | None = None
    budget: Budget | None = None
    sized_for: dict[str, str | int | float | None] | None = None
    data: Factory[Dataset]
    augment: dict[str, Factory[contracts.Augmentation]] = Field(default_factory=dict)
    model: Factory[contracts.Model]
    losses: dict[str, Term] = Field(default_factory=dict)
    train: Train
    stages: dict[str, Stage] = Field(default_factory=dict)
    evaluator: Factory[contracts.Evaluator]
    observers: dict[str, Factory[contracts.Observer]] = Field(default_factory=dict)

    _source: Section = PrivateAttr()
    _used: list[Entry] = PrivateAttr()
    _written: Written = PrivateAttr()

    def dump(self) -> dict[str, Any]:
        """Plain data with every default, as `recipe.yaml` holds it."""
        return self.model_dump(mode="json", exclude_none=True)

    def plan(self) -> dict[str, Train]:
        """Each stage's settings, in order."""
        return {
            name: self.train.model_copy(update={k: v for k, v in stage if v is not None})
            for name, stage in (self.stages or {"train": Stage()}).items()
        }

    def lasting(self, epochs: Mapping[str, int], revised: Revisions) -> "Recipe":
        """With these epochs for each stage, as its budget allows."""
        assert self.budget is not None
        asked = {name: each.epochs for name, each in self.plan().items()}
        stages = {n: s.model_copy(update={"epochs": epochs[n]}) for n, s in self.stages.items()}
        train = self.train.model_copy(update={} if stages else {"epochs": epochs["train"]})
        budget = Budget.model_validate(
            {**dict(self.budget), "asked_epochs": asked, "revised": revised}
        )
        return self.model_copy(update={"budget": budget, "stages": stages, "train": train})

    def chosen(self) -> list[str]:
        """As KEY=VALUE, what `sizing` has set and nothing later has changed."""
        return self._source.chosen

    def components(self) -> Iterator[tuple[tuple[str, ...], Factory[Any]]]:
        """Each component that is written as a map, with the keys that lead to it."""
        return ((keys, each) for keys, _, each in located(self._source, self._written))

    def origin(self, keys: tuple[str, ...]) -> Origin:
        return origin_of(self._source, keys)

    def is_added(self, keys: tuple[str, ...], registry: Registry, alone: bool = False) -> bool:
        """Whether the user has set this key on top of another recipe, or else may have `alone`."""
        parent = reduce(lambda node, key: node.get(key, {}), keys[:-1], self._source)
        origin = self.origin(keys)
        return keys[-1] in parent and origin.layer + alone > 0 and not _is_shipped(origin, registry)

    def unapplied(self, registry: Registry) -> list[str]:
        """The profiles' keys that were written for a component that the user has replaced."""
        return [
            dotted((*keys, name))
            for keys, names in unapplied(self._source, self._written)
            if not _is_shipped(self.origin((*keys, "use")), registry)
            for name in names
        ]

    def files(self) -> set[Path]:
        """The files that the recipe was read from, and those that its options name."""
        return set(_files(self._source))

    def error(self, faults: list[Fault]) -> FrameError:
        """An error that gives each fault's file, line and key."""
        return error_at(self._source, faults)


def resolve(
    recipe: RecipeSource,
    overrides: Overrides = (),
    *,
    data: str | Path | None = None,
    profile: str | None = None,
    plugins: Plugins = (),
    sized: bool = False,
    traits: Traits | None = None,
) -> dict[str, Any]:
    """Validate a recipe, and give it with every default filled in.

    Its data is read only if `sized`, for the traits that `sized_for` otherwise lacks. `traits` are
    those that an earlier call has measured on the same data, and that need no reading again.
    """
    asked = (Registry(plugins), recipe, overrides, profile, data, traits)
    settings = load_recipe(*asked)
    if not sized:
        return _as_shown(settings.dump())
    if None in (settings.sized_for or {}).values():  # Or else no rule asks about the data.
        with keeping_notes(quietly=True):
            settings, _ = load_sized(*asked)
    return settings.dump()


def shown(
    registry: Registry,
    recipe: RecipeSource,
    overrides: Overrides,
    profile: str | None,
    data: str | Path | None,
) -> dict[str, Any]:
    """A recipe in a plugin's form has its own keys, unless it is given those of a run."""
    if form := form_of(registry, recipe, compose(registry, recipe, overrides, profile)):
        own, rest = read_form(form, registry, recipe, overrides, profile)
        if not rest and data is None:
            return own.model_dump(mode="json", exclude_none=True)
    given = registry.sources
    sized = resolve(recipe, overrides, data=data, profile=profile, plugins=given, sized=True)
    return _as_shown(sized)


def _as_shown(dumped: dict[str, Any]) -> dict[str, Any]:
    """Without the traits that only its data can tell."""
    if traits := dumped.get("sized_for"):
        dumped["sized_for"] = {name: value for name, value in traits.items() if value is not None}
    return dumped


def load_recipe(
    registry: Registry,
    recipe: RecipeSource,
    overrides: Overrides = (),
    profile: str | None = None,
    data: str | Path | None = None,
    traits: Traits | None = None,
) -> Recipe:
    source = compose(registry, recipe, overrides, profile, data, traits or {})
    if form := form_of(registry, recipe, source):
        own, rest = read_form(form, registry, recipe, overrides, profile)
        run = {**own.as_run(), "name": source["name"]}
        source = compose(registry, run, rest, profile, data, traits or {})
    return _validated(registry, source)


def load_sized(
    registry: Registry,
    recipe: RecipeSource,
    overrides: Overrides,
    profile: str | None,
    data: str | Path | None,
    traits: Traits | None = None,
) -> tuple[Recipe, Dataset]:
    """The recipe as its data and this machine size it, unless `traits` say, and that data."""
    first = load_recipe(registry, recipe, overrides, profile, data, traits)
    seed = first.seed if first.split_seed is None else first.split_seed
    dataset = open_dataset(first.data, registry, "train", seed)
    known = first.sized_for or {}
    if None not in known.values():
        return first, dataset
    measured = {name: dataset.trait(name) for name, value in known.items() if value is None}
    sized = load_recipe(registry, recipe, overrides, profile, data, known | measured)
    if sized.data.dump() != first.data.dump():
        dataset = open_dataset(sized.data, registry, "train", seed)
    return sized, dataset


def _validated(registry: Registry, source: Section) -> Recipe:
    faults = list(_wrong_references(source))
    try:
        choose_dataset(registry, source.get("data"))
    except FrameError as error:
        faults.append((("data", "path"), str(error)))
    resolution = Resolution(registry)
    try:
        validated = Recipe.model_validate(source, context=resolution)
        handed = hand_inwards(source, resolution.written)
    except ValidationError as error:
        no_dataset = any(keys == ("data", "path") for keys, _ in faults)
        faults += [f for f in faults_of(error) if not (no_dataset and f[0][:1] == ("data",))]
    if faults:
        raise error_at(source, faults)
    if handed or _grant(resolution.wishes, source, registry):
        return _validated(registry, source)
    validated._source, validated._used = source, resolution.used
    validated._written = resolution.written
    validated.budget = _budget_in_force(validated, resolution.wishes)
    return validated


def _budget_in_force(recipe: Recipe, wishes: Mapping[str, Any]) -> Budget | None:
    """Its `sizes` yield to a size that is set after them, or that given weights were made for."""
    budget = recipe.budget
    if not (budget and budget.time):
        return None
    if not (sizes := budget.sizes):
        return budget
    own, offer = (recipe.origin(tuple(k.split("."))) for k in (sizes.key, "budget.sizes.values"))
    if own.layer > offer.layer or sizes.key in wishes or recipe.init:
        return budget.model_copy(update={"sizes": None, "asked_size": None})
    if not isinstance(size_of(recipe.dump()), int):
        raise recipe.error([(("budget", "sizes", "key"), f"{sizes.key} has no whole number")])
    return budget


def _grant(wishes: Mapping[str, Any], source: Section, registry: Registry) -> bool:
    """Set the keys that only a plugin's recipe has set. Says whether there were any."""
    granted = False
    for key, value in wishes.items():
        *groups, name = key.split(".")
        section: Any = reduce(lambda node, group: node.get(group, {}), groups, source)
        if section.get(name, value) != value:
            origin = section.origins[name]
            if _is_shipped(origin, registry):
                section.put(name, value, origin._replace(place="a component's wish"))
                granted = True
    return granted


def _is_shipped(origin: Origin, registry: Registry) -> bool:
    file = Path(origin.place.rpartition(":")[0]).resolve()
    return file in (Path(entry.target).resolve() for entry in registry.entries("recipe"))


def check_spelling(
    registry: Registry, recipe: RecipeSource, overrides: Overrides, profile: str | None
) -> None:
    """Raise for a misspelt key without importing any component, and so at once."""
    source = compose(registry, recipe, overrides, profile)
    if form_of(registry, recipe, source):
        return
    try:
        Recipe.model_validate(source, context=Resolution(registry, spelling_only=True))
    except ValidationError as error:
        # Which dataset's keys apply is known only once the data has been looked at.
        faults = [fault for fault in faults_of(error) if fault[0][:1] != ("data",)]
        if any(text.startswith("unknown key") for _, text in faults):
            raise error_at(source, [*_wrong_references(source), *faults]) from None


def _wrong_references(source: Section) -> Iterator[Fault]:
    """Names that pydantic cannot check, since they refer to other parts of the recipe."""
    maps = {k: v for k, v in source.items() if isinstance(v, Section)}
    for key in ("losses", "augment", "stages", "observers"):
        for name in maps[key].idle_deletions if key in maps else ():
            if (hint := suggest(name, maps[key])).startswith("did you"):
                yield (key, name), f"there is nothing of this name to delete; {hint}"
    for name in maps.get("losses", ()):
        if "." in name or not name:
            yield ("losses", name), "name a loss with a word that has no dot"
    # A step that fits the model by other means, in its `finish`, needs no gradient.
    if "train" in maps and not ("step" in maps["train"] and maps["train"].get("epochs") == 0):
        for key in ("sampler", "optimizer"):
            if key not in maps["train"]:
                yield ("train", key), "is required"
        if not source.get("losses"):
            yield ("losses",), "is required"
    if "patience" in maps.get("train", ()) and "best" not in maps["train"]:
        yield ("train", "patience"), "needs a score to watch, such as train.best=mAP"
    stages: dict[tuple[str, ...], Any] = {("train",): source.get("train")}
    stages |= {("stages", name): stage for name, stage in maps.get("stages", {}).items()}
    for keys, stage in stages.items():
        for key in ("losses", "augment"):
            names = stage.get(key) if isinstance(stage, Section) else None
            for name in names if isinstance(names, list) else ():
                if str(name) not in (known := list(maps.get(key, ()))):
                    yield (*keys, key), f"no '{name}' under `{key}`; {suggest(name, known)}"


def _files(section: Section) -> Iterator[Path]:
    for key, value in section.items():
        origin = section.origins[key]
        yield Path(origin.place.rpartition(":")[0] or origin.place)
        if isinstance(value, Section):
            yield from _files(value)
        elif isinstance(value, str) and key != "name":
            yield origin.folder / value
