"""Writing a plugin package from templates."""

import json
import keyword
import re
from collections.abc import Mapping, Sequence
from importlib import metadata, util
from pathlib import Path

import frame

TEMPLATES = Path(__file__).with_name("templates")
KINDS = sorted(file.name.partition(".")[0] for file in TEMPLATES.glob("*.yaml.jinja"))


def write_plugin(folder: str | Path, kind: str | Sequence[str]) -> tuple[str, Path]:
    """Write a package with a component of each kind, and give their name and the first's file.

    The first kind's recipe and study have that name too, and each other's are NAME_KIND.
    """
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    folder, registry = Path(folder), frame.Registry()
    kinds = list(dict.fromkeys([kind] if isinstance(kind, str) else kind))
    for each in kinds or [""]:
        if each not in KINDS:
            hint = frame.suggest(each, KINDS)
            raise frame.FrameError(f"--kind: no template for '{each}'; {hint}")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise frame.FrameError(f"{folder} already exists; choose another name")
    module = folder.name.replace("-", "_").lower()
    name = module.removeprefix("frame_")
    recipes = {each: name if each == kinds[0] else f"{name}_{each}" for each in kinds}
    _require_usable(folder.name, module, name, recipes, registry)

    package = folder / "src" / module
    parts = [
        {
            "kind": each,
            "Class": f"{name.title().replace('_', '')}{each.title()}",
            "hook": registry.kinds[each],
            "recipe": recipes[each],
        }
        for each in kinds
    ]
    words = {
        "distribution": folder.name,
        "module": module,
        "name": name,
        "parts": parts,
        "frame_version": metadata.version("frame-wildlife"),
    }
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )

    def write(template: str, path: Path, **own: str) -> None:
        frame.write_text(path, templates.get_template(f"{template}.jinja").render(words, **own))

    write("pyproject.toml", folder / "pyproject.toml")
    write("README.md", folder / "README.md")
    write("gitignore", folder / ".gitignore")
    write("hooks.py", package / "__init__.py")
    write("test.py", folder / "tests" / f"test_{module}.py")
    for part in parts:
        write(f"{part['kind']}.py", package / f"{part['kind']}.py", **part)
        write(f"{part['kind']}.yaml", recipe := package / f"{part['recipe']}.yaml", **part)
        parent = frame.read_yaml(recipe)["extends"]
        write("study", package / "studies" / recipe.name, parent=parent, **part)
    if "dataset" in kinds:
        _write_sample(package / "sample", f"{name}.json")
    return name, package / f"{kinds[0]}.py"


def _require_usable(
    distribution: str, module: str, name: str, recipes: Mapping[str, str], registry: frame.Registry
) -> None:
    well_formed = re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", distribution)
    if not well_formed or not name[0].isalpha() or keyword.iskeyword(module):
        raise frame.FrameError(
            f"'{distribution}' cannot name a plugin; use words of letters and digits that start"
            " with a letter, joined by hyphens, such as frame-stripes"
        )
    spec = util.find_spec(module)
    if (spec and spec.origin) or any(metadata.distributions(name=distribution)):
        raise frame.FrameError(f"a package called {module} is installed; choose another name")
    taken = [entry for kind in recipes for entry in registry.entries(kind) if entry.name == name]
    files = [*registry.entries("recipe"), *registry.entries("study")]
    taken += [entry for entry in files if entry.name in recipes.values()]
    for entry in taken:
        raise frame.FrameError(
            f"{entry.plugin.name} already offers the {entry.kind} '{entry.name}'; choose another"
            " name"
        )


def _write_sample(folder: Path, index: str) -> None:
    """Twelve individuals, each a pattern of its own under noise, in four photos."""
    import numpy as np
    from PIL import Image

    rng = np.random.default_rng(0)
    records: list = []
    for animal in range(12):
        pattern = rng.integers(0, 200, (4, 4, 3)).repeat(8, axis=0).repeat(8, axis=1)
        for day in range(1, 5):
            name = f"{len(records):03d}.png"
            pixels = (pattern + rng.integers(0, 56, pattern.shape)).astype(np.uint8)
            with frame.atomic(folder / name) as scratch:
                Image.fromarray(pixels).save(scratch)
            records.append({"file": name, "animal": f"animal {animal}", "day": f"2024-05-0{day}"})
    frame.write_text(folder / index, json.dumps(records, indent=1) + "\n")
