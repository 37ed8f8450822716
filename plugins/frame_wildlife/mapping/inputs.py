"""What a map is asked for: its species, and its rasters with the options to read them by."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import frame
from frame_wildlife.observations.units import match_units
from frame_wildlife.rasters.formats import SEARCH_DEPTH
from frame_wildlife.rasters.geotiff import Bands, Tags
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.tables import TABLE_SUFFIXES

MAX_SPECIES = 1000
OVERRIDES = ("bands", "tags", "crs", "rasters")


def chosen_species(run: frame.Run, species: str | Sequence[str] | None) -> list[str]:
    if not {"labels", "context_statistics", "image_keys"} <= run.facts.keys():
        raise frame.FrameError(
            f"{run.folder} was not trained on species observations, so it has nothing to map"
        )
    labels = run.facts["labels"]
    names = [species] if isinstance(species, str) else labels if species is None else species
    names = list(dict.fromkeys(map(str, names)))
    if not 0 < len(names) <= MAX_SPECIES:
        raise frame.FrameError(
            f"a map takes 1 to {MAX_SPECIES:,} species, not {len(names):,}; name them by --species"
        )
    for name in names:
        if name not in labels:
            hint = frame.suggest(name, labels)
            hint = hint if len(hint) < 300 else "model.json lists its labels"
            raise frame.FrameError(f"{run.folder} knows no species '{name}'; {hint}")
    return names


def data_options(run: frame.Run, path: Path, overrides: frame.Overrides) -> dict[str, Any]:
    keys = frame.override_keys(overrides)
    # Whatever read the training data, the rasters are read with this dataset's options.
    if isinstance(overrides, Mapping):
        overrides = {"data.use": "observation_table", **overrides}
    else:
        overrides = ["data.use=observation_table", *overrides]
    options = run.data_options(overrides, path) if keys else run.recipe["data"]
    for key in keys:
        if key.split(".")[:2] not in [["data", name] for name in OVERRIDES]:
            raise frame.FrameError(
                f"{key}: a map takes only data.bands and data.tags, data.crs and data.rasters"
            )
    # The run's own data.rasters are the layers of its training, and not those to map.
    return options if "data.rasters" in keys else {**options, "rasters": None}


def open_rasters(
    run: frame.Run, path: Path, options: dict[str, Any], depth: int = SEARCH_DEPTH
) -> Rasters:
    if options["rasters"]:
        path = Path(options["rasters"])
    elif path.is_file() and path.suffix.lower() in (*TABLE_SUFFIXES, ".zip", ".gz"):
        path = path.parent  # A table of observations, whose rasters lie beside it.
    bands = Bands(**options["bands"]) if options.get("bands") else None
    tags = {name: Tags(**each) for name, each in (options.get("tags") or {}).items()}
    inherited = run.recipe["data"].get("tags") or {}
    rasters = Rasters(path, bands, tags, options.get("crs"), elsewhere=inherited, depth=depth)
    for problem in rasters.problems:
        frame.note(str(problem))
    return rasters


def into_units_of(run: frame.Run, rasters: Rasters, options: dict[str, Any]) -> None:
    names = [name for name in run.facts["context_statistics"] if rasters.find(name)]
    trained, now = (each.get("tags") or {} for each in (run.recipe["data"], options))
    match_units(run.facts, rasters, names, trained, now)
