"""The keys of a recipe, and its validation."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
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

from frame import contracts, factory
from frame.dataset import Dataset
from frame.errors import FrameError, suggest
from frame.factory import Factory, Fault, Options, Resolution, faults_of, invalid, without
from frame.opening import choose_dataset
from frame.recipe import Overrides, compose, origin_of
from frame.registry import Entry, Registry
from frame.yaml_reader import Section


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
    optimizer: Factory[contracts.Optimizer] | None = None
    other_optimizers: dict[str, Factory[contracts.Optimizer]] | None = None
    schedule: Factory[contracts.Schedule] | None = None
    step: Factory[contracts.Step] | None = None
    losses: list[str] | None = None
    augment: list[str] | None = None
    freeze: list[str] | None = None
    clip_norm: PositiveFloat | None = None


class Train(Stage):
    epochs: NonNegativeInt
    sampler: Factory[contracts.Sampler]
    optimizer: Factory[contracts.Optimizer]
    accumulate: PositiveInt = 1
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    compile: bool = False
    workers: NonNegativeInt | None = None
    checkpoint_minutes: NonNegativeFloat = 10.0
    validate_every: NonNegativeInt = 0
    eval_batch: PositiveInt = 32


class Recipe(Options):
    format: Literal[1] = 1
    name: str
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    data: Factory[Dataset]
    augment: dict[str, Factory[contracts.Augmentation]] = Field(default_factory=dict)
    model: Factory[contracts.Model]
    losses: Annotated[dict[str, Term], Field(min_length=1)]
    train: Train
    stages: dict[str, Stage] = Field(default_factory=dict)
    evaluator: Factory[contracts.Evaluator]
    observers: dict[str, Factory[contracts.Observer]] = Field(default_factory=dict)

    _source: Section = PrivateAttr()
    _used: list[Entry] = PrivateAttr()

    def dump(self) -> dict[str, Any]:
        """Plain data with every default, as `recipe.yaml` holds it."""
        return self.model_dump(mode="json", exclude_none=True)

    def plan(self) -> dict[str, Train]:
        """Each stage's settings, in order."""
        return {
            name: self.train.model_copy(update={k: v for k, v in stage if v is not None})
            for name, stage in (self.stages or {"train": Stage()}).items()
        }

    def error(self, faults: list[Fault]) -> FrameError:
        """An error that gives each fault's file, line and key."""
        return _located(self._source, faults)


def resolve(
    recipe: str | Path,
    overrides: Overrides = (),
    *,
    data: str | Path | None = None,
    profile: str | None = None,
    plugins: Iterable[str | Path] = (),
) -> dict[str, Any]:
    """Validate a recipe without reading its data, and give it with every default filled in."""
    return load_recipe(Registry(plugins), recipe, overrides, profile, data).dump()


def load_recipe(
    registry: Registry,
    recipe: str | Path,
    overrides: Overrides = (),
    profile: str | None = None,
    data: str | Path | None = None,
) -> Recipe:
    source = compose(registry, recipe, overrides, profile, data)
    faults = list(_wrong_references(source))
    try:
        choose_dataset(registry, source.get("data"))
    except FrameError as error:
        faults.append((("data", "path"), str(error)))
    resolution = Resolution(registry)
    try:
        validated = Recipe.model_validate(source, context=resolution)
    except ValidationError as error:
        no_dataset = any(keys == ("data", "path") for keys, _ in faults)
        faults += [f for f in faults_of(error) if not (no_dataset and f[0][:1] == ("data",))]
    if faults:
        raise _located(source, faults)
    validated._source, validated._used = source, resolution.used
    return validated


def _wrong_references(source: Section) -> Iterator[Fault]:
    """Names that pydantic cannot check, since they refer to other parts of the recipe."""
    maps = {k: v for k, v in source.items() if isinstance(v, Section)}
    for key in ("losses", "augment", "stages", "observers"):
        for name in maps[key].idle_deletions if key in maps else ():
            if (hint := suggest(name, maps[key])).startswith("did you"):
                yield (key, name), f"there is nothing of this name to delete; {hint}"
    stages: dict[tuple[str, ...], Any] = {("train",): source.get("train")}
    stages |= {("stages", name): stage for name, stage in maps.get("stages", {}).items()}
    for keys, stage in stages.items():
        for key in ("losses", "augment"):
            names = stage.get(key) if isinstance(stage, Section) else None
            for name in names if isinstance(names, list) else ():
                if str(name) not in (known := list(maps.get(key, ()))):
                    yield (*keys, key), f"no '{name}' under `{key}`; {suggest(name, known)}"


def _located(source: Section, faults: list[Fault]) -> FrameError:
    lines = (f"{origin_of(source, k).place}: {factory.dotted(k)}: {text}" for k, text in faults)
    return FrameError("\n".join(lines))
