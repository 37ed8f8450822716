"""What someone with only the ONNX file needs to know, to feed it and to read its answers."""

from pathlib import PureWindowsPath
from typing import Any

import frame
from frame_wildlife.observations.coarsening import with_wide_ranges

IMAGE = "float32 [batch, channels, height, width] from 0 to 1; the graph normalises it"
PHOTO = (
    "Turn the photo upright by its EXIF, crop it to the animal's box if there is one, convert it"
    " to RGB, resize it to `size` by `size` (bicubic) without keeping its proportions, and divide"
    " by 255."
)
PATCH = (
    "Cut `patch` by `patch` pixels with the point at [patch // 2, patch // 2], and 0 where there is"
    " no data. Divide 8-bit values by 255; map others from `band_scaling`'s [low, high] to 0..1,"
    " and clip. Resize to `size` by `size`, bilinear with antialiasing."
)
CONTEXT = (
    "float32 [batch, columns], in the order of `context_columns`. A column in `context_statistics`"
    " is (value - mean) / std, or 0 if missing. sin_ and cos_ columns are of the WGS 84 angle."
    " NAME_missing is 1 where NAME is missing, and else 0. NAME=VALUE is 1 where NAME has that"
    " value, and else 0."
)
AT_HOME = (
    "1 where position was used, and 0 where the score is of the environment alone, as for another"
    " climate or region. The climate is judged on the whole batch, so give many places at once,"
    " from all over the area and of one climate."
)
PHOTO_CONTEXT = (
    "float32 [batch, columns]: for each entry of `photo_context` in order, its numbers and then 1,"
    " or all zeros where it is not known. `place` is latitude and longitude, less `origin` and over"
    " `spread`. `date` is the sine and cosine of the share of the year, in turns. `side` is 1 at"
    " the side's position in the list."
)
FACTS = (
    "photo_context",
    "band_scaling",
    "pixel_metres",
    "context_columns",
    "context_statistics",
    "camera_names",
    "domain_names",
)


def describe(run: frame.Run, inputs: list[str], outputs: list[str]) -> dict[str, Any]:
    data = run.recipe["data"]
    preprocessing = {
        "inputs": {key: _input(key, run.shapes[key], run.facts) for key in inputs},
        **{key: data[key] for key in ("size", "patch") if key in data},
        **{key: run.facts[key] for key in FACTS if key in run.facts},
    }
    if statistics := preprocessing.get("context_statistics"):  # An earlier release's are exact.
        preprocessing["context_statistics"] = with_wide_ranges(statistics)
    meanings = {
        "spread": "The standard deviation of `probability` among the ensemble's members.",
        "at_home": AT_HOME,
        "embedding": "Compare samples by cosine similarity.",
        "probability": "A score from 0 to 1 for each of `labels`, apart from the others.",
        "logits": "Their softmax is a score for each of `labels`, in order.",
    }
    return {
        "labels": run.facts.get("labels", []),
        "preprocessing": preprocessing,
        "outputs": {name: meanings.get(name, "") for name in outputs},
        "model": run.recipe["model"]["use"],
        "recipe": PureWindowsPath(run.recipe["name"]).name,
    }


def _input(key: str, shape: list[int], facts: dict[str, Any]) -> dict[str, Any]:
    species = "context_columns" in facts
    if len(shape) == 3:
        steps = f"{IMAGE}. {PATCH if species else PHOTO}"
    elif key == "context" and species:
        steps = CONTEXT
    elif key == "context" and "photo_context" in facts:
        steps = PHOTO_CONTEXT
    elif key in ("camera", "domain"):
        steps = f"int64 [batch]: the position in `{key}_names`, or 0 if it is not there."
    else:
        steps = "As the run's dataset gives it."
    return {"shape": ["batch", *shape], "steps": steps}
