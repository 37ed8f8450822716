"""The runs that a study asks for, each with its validated recipe."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import frame
from frame_plugins.studies.study import Setting, Study, Variant

COMMAND_LINE = "command line"


@dataclass(frozen=True)
class Trial:
    """One variant at one point of the grid, on one data set, with one seed."""

    variant: Variant
    label: str
    """The name of its row in the tables."""
    point: dict[str, str]
    seed: int
    data: Path | None
    data_name: str
    """Empty unless there are several data sets."""
    profile: str | None
    overrides: list[str]
    resolved: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.label}{self.data_name and ' on '}{self.data_name}, seed {self.seed}"


def plan(
    study: Study,
    overrides: Sequence[str] = (),
    data: Sequence[Path] = (),
    profile: str | None = None,
    plugins: Sequence[Path] = (),
) -> list[Trial]:
    """Every trial, or one error with the faults of them all.

    Seeds are outermost, so that a sweep stopped early has whole pairs to compare.
    """
    typed = [_typed(override) for override in overrides]
    profiles = [None, *(profile or "").split(",")]
    trials, faults = [], dict[str, str]()
    for seed, (data_name, path), variant, point in product(
        study.seeds, _named(data).items(), study.variants, product(*study.grid.values())
    ):
        shared, own = (
            [s for name in profiles for s in settings if s.profile == name]
            for settings in (study.shared, variant.settings)
        )
        settings = [*shared, *typed, *own, *point]
        texts = [*(f"{s.key}={s.text}" for s in settings), f"seed={seed}"]
        values = {s.key: _shown(s) for s in point}
        named = [variant.name] if len(study.variants) > 1 or not point else []
        label = ", ".join([*named, *(f"{key}={value}" for key, value in values.items())])
        try:
            resolved = frame.resolve(
                variant.recipe, texts, data=path, profile=profile, plugins=plugins
            )
        except frame.FrameError as error:
            for line in _located(error, settings, variant):
                faults.setdefault(line, label)
            continue
        trials.append(
            Trial(variant, label, values, seed, path, data_name, profile, texts, resolved)
        )
    if faults:
        lines = (f"{line} (in the variant '{label}')" for line, label in faults.items())
        raise frame.FrameError("\n".join(lines))
    swept = {s.key for variant in study.variants for s in variant.settings if s.profile in profiles}
    for key in sorted({s.key for s in typed} & {*swept, *study.grid}):
        frame.note(f"The study varies {key}: where it sets a value, yours does not apply.")
    return trials


def _typed(override: str) -> Setting:
    key, equals, text = override.partition("=")
    if not (key and equals):
        raise frame.FrameError(f"'{override}': expected KEY=VALUE, such as train.epochs=3")
    if key.strip() in ("seed", "seeds"):
        raise frame.FrameError(f"'{override}': choose a sweep's seeds with --seed 0 --seed 1")
    return Setting(key.strip(), text, COMMAND_LINE)


def _named(data: Sequence[Path]) -> dict[str, Path | None]:
    """Several data sets go by the parts of their paths that differ."""
    paths = list(dict.fromkeys(path.resolve() for path in data))
    if len(paths) < 2:
        return {"": next(iter(data), None)}
    common = os.path.commonpath([path.parent for path in paths])
    return {path.relative_to(common).as_posix(): path for path in paths}


def _shown(setting: Setting) -> str:
    value = json.loads(setting.text)
    return value if isinstance(value, str) else setting.text


def _located(error: Exception, settings: list[Setting], variant: Variant) -> Iterator[str]:
    """The engine takes every override for a typed one; give the study's their file and line."""
    for line in str(error).splitlines():
        place, _, fault = line.partition(": ")
        if place == COMMAND_LINE:
            key = fault.partition(": ")[0] + "."
            related = (s for s in settings if key.startswith(f"{s.key}.") or s.key.startswith(key))
            yield f"{[place, *(s.place for s in related)][-1]}: {fault}"
        else:
            yield f"{variant.place}: {line}" if line.startswith("no file") else line
