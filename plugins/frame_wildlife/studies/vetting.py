"""Refusing, before any trial, a search that could not choose fairly or at all."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import frame
from frame_wildlife.studies.folders import StudyFolder
from frame_wildlife.studies.space import Axis
from frame_wildlife.studies.study import Setting, Study
from frame_wildlife.studies.trials import Trial, located


def require_val(run: Trial, folder: StudyFolder) -> None:
    if "val" not in folder.dataset(run).splits():
        raise frame.FrameError(
            f"a search chooses on the split 'val', and the data of '{run.label}' has none; hold one"
            " out with data.val=0.2"
        )


def vetted(
    space: Mapping[str, Axis], run: Trial, study: Study, folder: StudyFolder
) -> dict[str, Axis]:
    """Tries the ends of each range and each choice, with the other keys at their first value."""
    _require_open(space, run, study)
    first = {key: axis.extremes()[0] for key, axis in space.items()}
    typed = dict(space)
    for key, axis in space.items():
        for text in axis.extremes():
            resolved = _resolved(run, first | {key: text}, space, folder.plugins)
            if key.partition(".")[0] == "data":
                _require_same_split(run, replace(run, resolved=resolved), key, axis, folder)
        for part in key.split("."):
            resolved = resolved.get(part, {}) if isinstance(resolved, dict) else {}
        typed[key] = axis.for_value(resolved)
    return typed


def _require_open(space: Mapping[str, Axis], run: Trial, study: Study) -> None:
    """Only `overrides` and a map may set a key that the search then sets again."""
    shared = {f"{each.key}={each.text}" for each in study.shared}
    for key, _, text in (each.partition("=") for each in run.overrides if each not in shared):
        if key in space and not text.startswith(("{", "null")):
            raise frame.FrameError(
                f"{space[key].place}: search.{key}: '{run.label}' also has {key}={text}, which"
                " would apply to no run. Leave one out; a variant does so with `search:"
                f" {{{key}: null}}`."
            )


def _resolved(
    run: Trial, values: dict[str, str], space: Mapping[str, Axis], plugins: frame.Plugins
) -> Any:
    settings = [Setting(key, text, space[key].place) for key, text in values.items()]
    texts = [*run.overrides, *(f"{key}={text}" for key, text in values.items())]
    asked: dict[str, Any] = {"data": run.data, "profile": run.profile}
    asked["traits"] = run.resolved.get("sized_for")
    try:
        return frame.resolve(run.variant.recipe, texts, plugins=plugins, **asked)
    except frame.FrameError as error:
        lines = located(error, settings, run.variant)
        raise frame.FrameError(f"{'; '.join(lines)} (in the variant '{run.label}')") from error


def _require_same_split(
    run: Trial, other: Trial, key: str, axis: Axis, folder: StudyFolder
) -> None:
    """Or else scores could not be compared, and one trial's `val` could be another's `test`."""
    ours, theirs = (
        dict(zip(data.names().iloc[:, 0], data.table["split"], strict=True))
        for data in (folder.dataset(run), folder.dataset(other))
    )
    moved = any(
        split and ours.get(name, split) not in (split, "") for name, split in theirs.items()
    )
    if moved or key == "data.path":
        raise frame.FrameError(
            f"{axis.place}: search.{key}: this changes which samples are held out, and so cannot be"
            " searched; give it one value"
        )
