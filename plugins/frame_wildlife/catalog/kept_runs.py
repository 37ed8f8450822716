"""A describer may read a trained run, which its option `run` names. A catalogue keeps a copy."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from hashlib import sha256
from pathlib import Path
from typing import Any

import frame

RUN_FILES = ("recipe.yaml", "model.json", "model.safetensors")
KEPT = "kept in the catalogue as "


def packed(recipe: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The recipe with a digest in place of each run's folder, and the runs' files by name."""
    recipe, files = deepcopy(dict(recipe)), dict[str, bytes]()
    for describer in _with_runs(recipe):
        own = {name: Path(describer["run"], name).read_bytes() for name in RUN_FILES}
        digest = sha256(b"".join(own.values())).hexdigest()[:20]
        describer["run"] = KEPT + digest
        files |= {f"{digest}/{name}": content for name, content in own.items()}
    return recipe, files


def unpacked(recipe: Any, read: Callable[[str], bytes | None], scratch: Path) -> Any:
    """The reverse, with the folders under `scratch`."""
    recipe = deepcopy(recipe)
    for number, describer in enumerate(_with_runs(recipe) if isinstance(recipe, dict) else ()):
        if (text := str(describer["run"])).startswith(KEPT):
            describer["run"] = str(folder := scratch / str(number))
            folder.mkdir()
            for name in RUN_FILES:
                if (content := read(f"{text.removeprefix(KEPT)}/{name}")) is None:
                    raise frame.FrameError(
                        "the catalogue has lost the run that its recipe names; give it a recipe"
                        " with `frame reembed --recipe identify`"
                    )
                (folder / name).write_bytes(content)
    return recipe


def _with_runs(recipe: Mapping[str, Any]) -> list[dict[str, Any]]:
    describers = (recipe.get("describers") or {}).values()
    return [each for each in describers if isinstance(each, dict) and each.get("run")]
