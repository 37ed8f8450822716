"""The files of a run that may be published, and the refusal of a run that holds exact sites."""

import json
import shutil
from pathlib import Path
from typing import Any

import yaml

import frame
from frame_wildlife.observations.coarsening import SHARED_KM
from frame_wildlife.reports.pages import render
from frame_wildlife.sharing.hub import CARD, METRICS, RECIPE, WEIGHTS
from frame_wildlife.sharing.secrets import without_secrets

README = "README.md"


def write_bundle(run: frame.Run, repository: str, folder: Path) -> None:
    """Write the model, its scores and its card into an empty folder."""
    _require_no_sites(run)
    _require_paths_apart(run.folder)
    known: list[str | Path] = [run.folder, *run.paths.values(), *run.registry.files]
    # Observers say nothing of the model, and may name the user's accounts and servers.
    saved = frame.read_yaml(run.folder / RECIPE)
    saved = json.loads(json.dumps({**saved, "observers": {}}))
    recipe = without_secrets(saved, known)
    if changed := frame.recipe_changes({"model": saved["model"]}, {"model": recipe["model"]}):
        raise frame.FrameError(
            f"{changed[0].partition(':')[0]} seems to hold a position or a path, and the model"
            " needs it as it is, so this run cannot be published"
        )
    for change in frame.recipe_changes(saved, recipe):
        frame.note(f"In the published recipe, {change}")
    frame.write_text(folder / RECIPE, yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True))

    card = _card(run.folder)
    card["components"] = [each for each in card["components"] if each["kind"] != "observer"]
    contents = {CARD: card} | ({METRICS: run.metrics} if (run.folder / METRICS).exists() else {})
    for name, content in contents.items():
        shown = without_secrets(content, known, numbers=False)
        frame.write_text(folder / name, json.dumps(shown, indent=2, ensure_ascii=False) + "\n")
    shutil.copyfile(run.folder / WEIGHTS, folder / WEIGHTS)

    own = run.folder / "model_card.md"
    plugins = {(each["plugin"], each["version"]) for each in card["components"]}
    page = render(
        "sharing/readme.md",
        repository=repository,
        card=own.read_text("utf-8", "replace") if own.is_file() else "",
        plugins=sorted(each for each in plugins if each[0] != "frame-wildlife"),
    )
    frame.write_text(folder / README, without_secrets(page, known))


def _require_no_sites(run: frame.Run, later: tuple[Path, ...] = ()) -> None:
    """Weights that started from another run's hold what that one learnt."""
    folder = run.folder
    if "context_statistics" in run.facts and run.recipe["data"].get("position_km", 0) < SHARED_KM:
        raise frame.FrameError(
            f"{folder} learnt from positions finer than {SHARED_KM:g} km, which its files can give"
            f" away. To publish a model, train it with data.position_km={SHARED_KM:g}"
        )
    if (start := Path(run.paths.get("init", folder))) not in later and (start / CARD).is_file():
        _require_no_sites(frame.Run(start, frame.Registry()), (*later, start))


def _require_paths_apart(folder: Path) -> None:
    if _card(folder)["format"] < 2:
        raise frame.FrameError(
            f"{folder} is of version 0.1.0, whose files hold your paths. Copy it into clean ones,"
            f" and publish those: frame run {folder / RECIPE} init={folder} train.epochs=0"
        )


def _card(folder: Path) -> dict[str, Any]:
    return json.loads((folder / CARD).read_bytes())
