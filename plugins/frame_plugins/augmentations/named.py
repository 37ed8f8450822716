"""Building another library's transforms from names and arguments in a recipe."""

import inspect
from types import ModuleType
from typing import Any

from frame import Batch, FrameError, suggest

Transforms = dict[str, dict[str, Any]]


def build(library: ModuleType, base: type, transforms: Transforms) -> list[Any]:
    """Raises ValueError, which recipe validation reports with the file and line."""
    known = {n: c for n, c in vars(library).items() if inspect.isclass(c) and issubclass(c, base)}
    built = []
    for name, arguments in transforms.items():
        if name not in known:
            raise ValueError(f"no transform '{name}'; {suggest(name, known)}")
        parameters = inspect.signature(known[name].__init__).parameters.keys() - {"self"}
        for wrong in arguments.keys() - parameters:
            raise ValueError(f"{name} has no argument '{wrong}'; {suggest(wrong, parameters)}")
        try:
            given = {k: tuple(v) if isinstance(v, list) else v for k, v in arguments.items()}
            built.append(known[name](**given))
        except Exception as error:
            raise ValueError(f"{name}: {' '.join(str(error).split())}") from error
    return built


def image_keys(keys: list[str] | None, batch: Batch) -> list[str]:
    """The keys that were asked for, or else whichever of `rgb` and `nir` the data has."""
    for key in keys or ():
        if key not in batch:
            raise FrameError(f"keys: the data has no '{key}' to augment; {suggest(key, batch)}")
    return keys or [key for key in ("rgb", "nir") if key in batch]
