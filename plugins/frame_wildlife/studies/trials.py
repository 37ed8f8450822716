"""The runs that a study asks for, each with its validated recipe."""

import json
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import frame
from frame_wildlife.studies.study import FOLD, Setting, Study, Variant, as_text

COMMAND_LINE = "command line"
MAX_RUNS = 10_000
PATH = "data.path"
_DATA_FLAG = Setting("--data", "", COMMAND_LINE)


@dataclass(frozen=True)
class Trial:
    """One variant at one point of the grid, on one data set, with one seed."""

    variant: Variant
    label: str
    """The name of its row in the tables, which its seeds and folds share."""
    point: dict[str, str]
    seed: int
    data: Path | None
    data_name: str
    """Empty unless there are several data sets."""
    profile: str | None
    overrides: list[str]
    resolved: dict[str, Any]

    @property
    def fold(self) -> str:
        return self.point.get(FOLD, "")

    @property
    def split_seed(self) -> int:
        return self.resolved.get("split_seed", self.seed)

    @property
    def label_alone(self) -> str:
        """Its label where the study has no other variant."""
        return ", ".join(_swept(self.point)) or self.label

    def __str__(self) -> str:
        where = f"{self.data_name and ' on '}{self.data_name}{self.fold and ', fold '}{self.fold}"
        return f"{self.label}{where}, seed {self.seed}"

    def seeded(self, seed: int) -> "Trial":
        overrides, resolved = [*self.overrides, f"seed={seed}"], self.resolved | {"seed": seed}
        return replace(self, seed=seed, overrides=overrides, resolved=resolved)


def plan(
    study: Study,
    overrides: frame.Overrides = (),
    data: Sequence[Path] = (),
    profile: str | None = None,
    plugins: frame.Plugins = (),
) -> list[Trial]:
    """Every trial, or one error with the faults of them all.

    Seeds are outermost, so that a sweep stopped early has whole pairs to compare.
    """
    trials, faults, applied = attempt(study, overrides, data, profile, plugins)
    lines = [f"{line} (in the variant '{label}')" for line, label in faults.items()]
    if lines := lines or list(_unknown_profiles(study, plugins) if profile else ()):
        raise frame.FrameError("\n".join(lines))
    for setting, count in applied.items():
        if not count:
            raise frame.FrameError(
                f"{COMMAND_LINE}: {setting.key}: this applies to no run, since the study's own"
                " settings replace it; leave it out, or change the study"
            )
        if count < len(trials) // len(study.seeds):
            frame.note(
                f"The study varies {setting.key}: where it sets a value, yours does not apply."
            )
    return trials


def attempt(
    study: Study,
    overrides: frame.Overrides,
    data: Sequence[Path],
    profile: str | None,
    plugins: frame.Plugins,
) -> tuple[list[Trial], dict[str, str], dict[Setting, int]]:
    """The valid trials, each fault's variant, and how many of a seed's each override reaches."""
    axes: list[Any] = [_named(data).items(), study.variants, *study.grid.values()]
    _require_few(study, len(study.seeds) * math.prod(map(len, axes)))
    typed, profiles = list(_typed(overrides)), [None, *(profile or "").split(",")]
    trials, faults, applied = [], dict[str, str](), dict[Setting, int].fromkeys(typed, 0)
    measured: dict[str, dict[str, Any]] = {}
    for (data_name, path), variant, *point in product(*axes):
        shared, own = (
            [s for name in profiles for s in settings if s.profile == name]
            for settings in (study.shared, variant.settings)
        )
        shared = [s for s in shared if not (path and s.key == PATH)]  # --data outranks it.
        settings = [*shared, *typed, *own, *point]
        texts = [f"{s.key}={s.text}" for s in settings]
        if path:
            set_here = frame.override_keys([f"{s.key}={s.text}" for s in (*shared, *own, *point)])
            path = None if PATH in set_here else path
            applied[_DATA_FLAG] = applied.get(_DATA_FLAG, 0) + bool(path)
        values = {s.key: _shown(s) for s in point}
        swept = _swept(values)
        label = ", ".join([variant.name] * (study.several or not swept) + swept)
        resolve = partial(
            frame.resolve, variant.recipe, texts, data=path, profile=profile, plugins=plugins
        )
        try:
            resolved = _sized(resolve, measured)
        except frame.FrameError as error:
            for line in located(error, settings, variant):
                faults.setdefault(line, label)
            continue
        trials.append(Trial(variant, label, values, 0, path, data_name, profile, texts, resolved))
        for setting in dict.fromkeys(typed):
            applied[setting] += _applies(setting, [*own, *point], resolved)
    return [trial.seeded(seed) for seed in study.seeds for trial in trials], faults, applied


def _sized(
    resolve: Callable[..., dict[str, Any]], measured: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """The recipe as a run will size it. Each data set is measured once, into `measured`."""
    plain = resolve()
    if "sized_for" not in plain:
        return plain
    traits = measured.setdefault(json.dumps(plain["data"]), {})
    try:
        sized = resolve(sized=True, traits=traits)
    except frame.FrameError:  # Data that cannot be read is reported when it is opened to train.
        return plain
    traits |= {k: v for k, v in sized["sized_for"].items() if k not in plain["sized_for"]}
    return sized


def _unknown_profiles(study: Study, plugins: frame.Plugins) -> Iterator[str]:
    """A study's settings for a profile that its recipes lack could never apply."""
    groups = [(study.shared, study.variants), *((v.settings, [v]) for v in study.variants)]
    for settings, variants in groups:
        for name, setting in {s.profile: s for s in settings if s.profile}.items():
            for variant in variants:
                try:
                    frame.resolve(variant.recipe, profile=name, plugins=plugins)
                except frame.FrameError as error:
                    if hint := str(error).partition(f"no profile '{name}'")[2]:
                        continue
                break
            else:
                yield f"{setting.place}: profiles: no profile '{name}'{hint}"


def _require_few(study: Study, runs: int) -> None:
    if wrong := [seed for seed in study.seeds if not 0 <= seed < 2**32]:
        raise frame.FrameError(f"--seed {wrong[0]}: expected a number from 0 to {2**32 - 1:,}")
    if runs > MAX_RUNS:
        raise frame.FrameError(
            f"{study.source} asks for {runs:,} runs, and the limit is {MAX_RUNS:,};"
            " list fewer values under `grid`, or fewer seeds"
        )


def _typed(overrides: frame.Overrides) -> Iterator[Setting]:
    if isinstance(overrides, Mapping):
        overrides = [f"{key}={as_text(value)}" for key, value in overrides.items()]
    for override in [overrides] if isinstance(overrides, str) else overrides:
        key, equals, text = override.partition("=")
        if not (key and equals):
            raise frame.FrameError(f"'{override}': expected KEY=VALUE, such as train.epochs=3")
        if key.strip() in ("seed", "seeds"):
            raise frame.FrameError(f"'{override}': choose a sweep's seeds with --seed 0 --seed 1")
        yield Setting(key.strip(), text, COMMAND_LINE)


def _applies(setting: Setting, later: list[Setting], resolved: Any) -> bool:
    """Whether it outlives the later settings, which may set its key or swap its component."""
    if any(s.key == setting.key and not s.text.startswith("{") for s in later):
        return False
    related = [s for s in later if setting.key.startswith(f"{s.key.removesuffix('.use')}.")]
    if not related or setting.text.strip() in ("", "null", "~"):
        return True
    for key in setting.key.split("."):
        resolved = resolved.get(key) if isinstance(resolved, dict) else None
    return resolved is not None


def _named(data: Sequence[Path]) -> dict[str, Path | None]:
    """Several data sets go by the parts of their paths that differ."""
    paths = list(dict.fromkeys(path.resolve() for path in data))
    if len(paths) < 2:
        return {"": next(iter(data), None)}
    common = os.path.commonpath([path.parent for path in paths])
    return {path.relative_to(common).as_posix(): path for path in paths}


def _swept(point: Mapping[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in point.items() if key != FOLD]


def _shown(setting: Setting) -> str:
    value = json.loads(setting.text)
    return value if isinstance(value, str) else setting.text


def located(error: Exception, settings: list[Setting], variant: Variant) -> Iterator[str]:
    """The engine takes every override for a typed one; give the study's their file and line."""
    for line in str(error).splitlines():
        place, _, fault = line.partition(": ")
        if place == COMMAND_LINE:
            key = fault.partition(": ")[0] + "."
            related = (s for s in settings if key.startswith(f"{s.key}.") or s.key.startswith(key))
            yield f"{[place, *(s.place for s in related)][-1]}: {fault}"
        else:
            yield f"{variant.place}: {line}" if line.startswith("no file") else line
