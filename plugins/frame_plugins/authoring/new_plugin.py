"""`frame new-plugin`."""

import keyword
import re
from importlib import metadata, util
from pathlib import Path
from typing import Annotated

import typer

import frame

TEMPLATES = Path(__file__).with_name("templates")
HOOKS = {
    "dataset": "frame_datasets",
    "augmentation": "frame_augmentations",
    "selector": "frame_selectors",
    "fusion": "frame_fusions",
    "loss": "frame_losses",
}


def new_plugin(
    folder: Annotated[Path, typer.Argument(metavar="NAME", help="Such as frame-stripes.")],
    kind: Annotated[str, typer.Option(help=f"One of {', '.join(HOOKS)}.")] = "selector",
) -> None:
    """Write a plugin package, with a working component, a recipe and tests."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    if kind not in HOOKS:
        raise frame.FrameError(f"--kind: no template for '{kind}'; {frame.suggest(kind, HOOKS)}")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise frame.FrameError(f"{folder} already exists; choose another name")
    module = folder.name.replace("-", "_").lower()
    name = module.removeprefix("frame_")
    _require_usable(folder.name, module, name, kind)

    package = folder / "src" / module
    files = {
        "pyproject.toml": folder / "pyproject.toml",
        "README.md": folder / "README.md",
        "gitignore": folder / ".gitignore",
        "hooks.py": package / "__init__.py",
        f"{kind}.py": package / f"{kind}.py",
        f"{kind}.yaml": package / f"{name}.yaml",
        "test.py": folder / "tests" / f"test_{module}.py",
    }
    words = {
        "distribution": folder.name,
        "module": module,
        "name": name,
        "Class": f"{name.title().replace('_', '')}{kind.title()}",
        "kind": kind,
        "hook": HOOKS[kind],
        "frame_version": metadata.version("frame-wildlife"),
    }
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    for template, path in files.items():
        with frame.atomic(path) as scratch:
            scratch.write_text(templates.get_template(f"{template}.jinja").render(words), "utf-8")
    if kind == "dataset":
        _write_sample(package / "sample.npz")
    print(f"Wrote the {kind} '{name}' in {package / kind}.py. Next:")
    print(f"  cd {folder}\n  pip install -e '.[test]'\n  pytest")
    print(f"  frame run {name} --profile smoke")


def _require_usable(distribution: str, module: str, name: str, kind: str) -> None:
    well_formed = re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", distribution)
    if not well_formed or not name[0].isalpha() or keyword.iskeyword(module):
        raise frame.FrameError(
            f"'{distribution}' cannot name a plugin; use words of letters and digits that start"
            " with a letter, joined by hyphens, such as frame-stripes"
        )
    spec = util.find_spec(module)
    if (spec and spec.origin) or any(metadata.distributions(name=distribution)):
        raise frame.FrameError(f"a package called {module} is installed; choose another name")
    registry = frame.Registry()
    for entry in (*registry.entries(kind), *registry.entries("recipe")):
        if entry.name == name:
            raise frame.FrameError(
                f"{entry.plugin.name} already offers the {entry.kind} '{name}'; choose another name"
            )


def _write_sample(path: Path) -> None:
    """Twelve individuals, each a pattern of its own under noise, in six photos."""
    import numpy as np

    rng = np.random.default_rng(0)
    patterns = rng.integers(0, 200, (12, 1, 4, 4, 3)).repeat(4, axis=2).repeat(4, axis=3)
    images = (patterns + rng.integers(0, 56, (12, 6, 16, 16, 3))).reshape(-1, 16, 16, 3)
    labels = np.repeat([f"animal {number}" for number in range(12)], 6)
    with frame.atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, images=images.astype(np.uint8), labels=labels)
