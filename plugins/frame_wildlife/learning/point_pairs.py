"""The data from which a describer learns: one point of a coat, as two photos show it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveInt
from torch import Tensor

import frame
from frame import Factory
from frame_wildlife.catalog.migrations import is_catalog
from frame_wildlife.catalog.store import open_store
from frame_wildlife.learning.alignment import aligned_points
from frame_wildlife.learning.patches import patches_at
from frame_wildlife.nn.locator import Locator
from frame_wildlife.photos.cutting import PICTURE_SIDE
from frame_wildlife.photos.details import sighting_of
from frame_wildlife.photos.photos import Photos
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.contracts import Clue, Describer
from frame_wildlife.search.encounters import EncounterRule
from frame_wildlife.search.gallery import Album, Gallery
from frame_wildlife.search.gather import Search
from frame_wildlife.search.shelves import MemoryShelf, Picture
from frame_wildlife.search.trials import Known
from frame_wildlife.tables.splits import split_groups

MOST_PAIRS = {"train": 120_000, "scored": 5000}
WITH_ITSELF = 0.25
"""The least share of the training pairs that are a point and itself."""
HELD_OUT = 0.2


class MarkOptions(frame.Options):
    path: Path | None = None
    columns: dict[str, str] | None = None
    locator: Factory[Locator] | None = None
    describer: Factory[Describer]
    clue: Factory[Clue]
    held_out: list[str] | None = None
    photos: PositiveInt = 1500
    individuals: Annotated[int, Field(ge=4, le=1000)] = 24


class Source(NamedTuple):
    sightings: list[Sighting]
    splits: list[str]
    """Of each sighting, or nothing where the data has no split."""
    picture: Callable[[str], Picture]
    rule: EncounterRule
    files: list[Path]


class PointPairs(frame.Dataset):
    """The marks around one point of a coat, and around the same point in another encounter.

    `path` is a catalogue, or photos in any layout, whose animals a `locator` outlines. Without it,
    so many `individuals` are simulated. The `describer` finds the points and their pattern, and the
    `clue`, which reads it, finds the first matches between two photos of one name. Some points are
    paired with themselves, for an augmentation to vary, so photos with no name serve too.

    At most so many `photos` are used. The individuals that are `held_out` are only scored. Without
    that list, the data's own split holds, or else a fifth of the individuals are held out.
    """

    task = "marks"
    wraps = True
    id_column = "pair"
    label_column = "identity"

    def __init__(
        self,
        seed: int,
        registry: frame.Registry,
        fitted: dict[str, Any] | None,
        *,
        options: frame.Inline[MarkOptions],
    ) -> None:
        rng, clue = np.random.default_rng(seed), options.clue(registry=registry)
        name = getattr(clue, "describer", None)
        if name is None or not hasattr(clue, "propose"):
            raise frame.FrameError("data.clue must propose photos from a describer, as votes does")
        self.simulated = options.path is None  # type: ignore[misc]
        with _opened(options, seed, registry) as source:
            photos = _chosen(source, options, seed)
            shelf = MemoryShelf(source.picture, lambda keys: np.ones((len(keys), 1), np.float32))
            album = Album(shelf, {name: options.describer(registry=registry)})
            gallery = Gallery(album, photos["key"].tolist())
            known = Known(photos["sighting"].tolist(), source.rule, gallery)
            search = Search({name: clue}, gallery)
            search.describe()
            if gallery[0].marks(name).pattern is None:
                raise frame.FrameError("data.describer gives no pattern, and so nothing to learn")
            real = np.concatenate([np.empty((0, 4), int), *aligned_points(search, known, name)])
            counts = [len(gallery[row].marks(name).points) for row in range(len(gallery))]
            pairs = _drawn(real, np.array(counts), photos["split"].to_numpy(), rng)
            self._patches, self._ends = _cut(gallery, name, pairs)

        self._files, own = source.files, photos.iloc[pairs[:, 0]]
        self._labels, self._real = pd.factorize(own["animal"])[0], pairs[:, 0] != pairs[:, 2]
        columns = {"identity": own["identity"].to_numpy(), "split": own["split"].to_numpy()}
        self.table = pd.DataFrame({"pair": range(len(pairs)), **columns, "aligned": self._real})
        frame.note(
            f"{len(np.unique(real[:, ::2], axis=0)):,} pairs of photos of different encounters"
            f" align, among {len(photos):,} photos."
        )
        trained = photos[photos["split"] == "train"]
        catalogued = options.path and is_catalog(options.path)
        learnt_from = sorted(set(trained["key" if catalogued else "identity"]) - {""})
        self.facts = fitted or {"describer": options.describer.dump(), "learnt_from": learnt_from}

    def __getitem__(self, row: int) -> dict[str, Tensor]:
        one, other = torch.from_numpy(self._patches[self._ends[row]])
        label, aligned = torch.tensor(self._labels[row]), torch.tensor(self._real[row])
        return {"rgb": one, "partner": other, "label": label, "aligned": aligned}

    def input_files(self) -> Iterable[Path]:
        return self._files


@contextmanager
def _opened(options: MarkOptions, seed: int, registry: frame.Registry) -> Iterator[Source]:
    if options.path and is_catalog(options.path):
        with open_store(options.path) as store:
            states = store.states()
            kept = [each for each in store.all_sightings() if states[each.photo] != ""]
            yield Source(
                kept,
                [],
                lambda key: (store.image(key), store.on_animal(key)),
                store.encounter_rule(),
                [options.path],
            )
        return
    photos = _photos(options, seed, registry)
    sightings = [sighting_of(photos, row, str(row)) for row in range(len(photos))]
    splits = photos.table["split"].replace("", "train").tolist()
    yield Source(
        sightings,
        splits if set(splits) != {"train"} else [],
        lambda key: (photos.photo(int(key), PICTURE_SIDE), photos.mask(int(key))),
        EncounterRule(),
        [*photos.input_files()] if options.path else [],
    )


def _photos(options: MarkOptions, seed: int, registry: frame.Registry) -> Photos:
    located = {"locator": options.locator.dump()} if options.locator else {}
    if options.path is None:
        spec = {"use": "simulated_animals", "individuals": options.individuals, "photos": 4}
        offered = {"purpose": "train", "seed": seed, "fitted": None, "seen": None}
        return registry.build("dataset", spec | located, **offered)
    asked: dict[str, Any] = {"task": "reid", "seed": seed, "plugins": registry.sources}
    asked |= {"columns": options.columns} if options.columns else {}
    named = frame.open_data(options.path, **asked).table["identity"].astype(bool).any()
    asked |= located
    photos = frame.open_data(options.path, purpose="train" if named else "predict", **asked)
    for problem in photos.problems:
        frame.note(f"{'Skipped' if problem.skipped else 'Kept'} {problem}")
    return cast(Photos, photos)


def _chosen(source: Source, options: MarkOptions, seed: int) -> pd.DataFrame:
    """The photos to use, each with its split. One with no name counts as an animal of its own."""
    photos = pd.DataFrame(
        [(each, each.photo, each.identity or "") for each in source.sightings],
        columns=["sighting", "key", "identity"],
    )
    if photos.empty:
        raise frame.FrameError(f"{options.path} has no photo to learn from")
    named = photos["identity"] != ""
    photos["animal"] = photos["identity"].where(named, "photo " + photos["key"])
    if options.held_out is not None:
        if unknown := set(options.held_out) - set(photos["identity"]):
            raise frame.FrameError(f"data.held_out: no individual is called '{min(unknown)}'")
        photos["split"] = np.where(photos["identity"].isin(options.held_out), "test", "train")
    else:
        photos["split"] = source.splits or split_groups(photos["animal"], {"test": HELD_OUT}, seed)
    # A photo with no name may show an animal that is held out, so those serve only by themselves.
    photos = photos[named] if named.any() else photos
    if len(photos) > options.photos:
        frame.note(f"{options.photos:,} of the {len(photos):,} photos are used; see data.photos.")
        turns = photos.sample(frac=1, random_state=seed).groupby("animal").cumcount() // 4
        order = pd.DataFrame({"turn": turns, "animal": photos["animal"]})
        photos = photos.loc[sorted(order.sort_values(["turn", "animal"]).index[: options.photos])]
    return photos.reset_index(drop=True)


def _drawn(
    real: np.ndarray, counts: np.ndarray, splits: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """[P, 4], as in `aligned_points`. A split is scored on its real pairs, if it has any."""
    photos = np.arange(len(counts)).repeat(counts)
    points = np.arange(len(photos)) - (counts.cumsum() - counts)[photos]
    itself, drawn = np.c_[photos, points, photos, points], []
    for split in sorted(set(splits)):
        most = MOST_PAIRS["train" if split == "train" else "scored"]
        own, copies = (rng.permutation(e[splits[e[:, 0]] == split]) for e in (real, itself))
        own = own[splits[own[:, 2]] == split][:most]
        wanted = max(round(WITH_ITSELF * len(own)), most // 6 - len(own))
        drawn += [own, copies[: wanted if split == "train" else 0 if len(own) else most]]
    if not any(map(len, drawn)):
        raise frame.FrameError("data.describer finds no point in these photos")
    return np.concatenate(drawn)


def _cut(gallery: Gallery, describer: str, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The patch of each point that is used, and the two that each pair [P, 2] is made of."""
    used, ends = np.unique(pairs.reshape(-1, 2), axis=0, return_inverse=True)
    patches = []
    for photo, points in pd.Series(used[:, 1]).groupby(used[:, 0]):
        subject = gallery[photo]
        marks = subject.marks(describer)
        patches.append(
            patches_at(marks._replace(points=marks.points[points]), subject.outline.sides)
        )
    return np.concatenate(patches), ends.reshape(-1, 2)
