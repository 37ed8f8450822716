"""`frame sides`: telling a catalogue's left sides from its right ones.

In photos from the side, the greatest difference between a picture and its mirror image is which
way the head points. That parts the photos in two with no labels. The user's own say which is which.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

import frame
from frame_wildlife.catalog.decisions import photo_meant
from frame_wildlife.catalog.mending import with_side
from frame_wildlife.catalog.store import Store, open_store
from frame_wildlife.nn.patch_reader import PatchReader
from frame_wildlife.photos.sightings import Sighting

TOLD = "side_by_model"
"""The detail that keeps the model's word, so that it is never taken for the user's."""
SIZE = 140
SURE = 0.3
"""Of the median photo's lean. Those that lean less face the camera, or show several animals."""
LEAST_PHOTOS, MOST_EXAMPLES = 20, 200
AGREEMENT = 0.9
SIGNS = {"left": 1, "right": -1}


class Told(NamedTuple):
    left: int
    right: int
    unsure: int
    explanation: str


def tell_sides(
    catalog: str | Path,
    *,
    left: Iterable[str] = (),
    right: Iterable[str] = (),
    backbone: Mapping[str, Any] | None = None,
    plugins: frame.Plugins = (),
) -> Told:
    """Give a side to each photo that has none and shows one plainly, as one action.

    `left` and `right` are photos, by path or key, which you give that side. They are examples, as
    are those that have a side from you already.
    """
    patches = PatchReader(frame.Registry(plugins), backbone, SIZE)
    with open_store(catalog) as store:
        given = {photo_meant(store, each): "left" for each in left}
        for photo in (photo_meant(store, each) for each in right):
            if given.setdefault(photo, "right") != "right":
                raise frame.FrameError(f"'{store.sighting(photo).path}' is given for both sides")
        photos = store.all_sightings()
        own = {s.photo: s.side for s in photos if s.side and s.side != s.details.get(TOLD)}
        examples = given | {k: own[k] for k in sorted(own.keys() - given)[:MOST_EXAMPLES]}
        lacking = [s.photo for s in photos if _is_open(s) and s.photo not in given]
        if not examples:
            raise frame.FrameError(
                "no photo has a side yet, so frame cannot know which is which; name one that shows"
                " the animal's own left side with --left PHOTO, or its right with --right PHOTO"
            )
        sides, checked = _parted(store, patches, examples, lacking) if lacking else ({}, "")
        with store.transaction():  # Someone may have given a side meanwhile.
            sides = {
                photo: side for photo, side in sides.items() if _is_open(store.sighting(photo))
            }
            changed = [with_side(store.sighting(p), side) for p, side in (sides | given).items()]
            changed = [
                s._replace(details=s.details | {TOLD: sides[s.photo]}) if s.photo in sides else s
                for s in changed
            ]
            store.mend(f"tell the sides of {len(changed):,} photos", changed)
    lefts = sum(side == "left" for side in sides.values())
    rights, unsure = len(sides) - lefts, len(lacking) - len(sides)
    told = f"{lefts:,} photos show the left side, {rights:,} the right, and {unsure:,} are unsure."
    return Told(lefts, rights, unsure, told + checked)


def _is_open(photo: Sighting) -> bool:
    """One whose side the user has taken away again stays without."""
    return not photo.side and TOLD not in photo.details


def _parted(
    store: Store, patches: PatchReader, examples: Mapping[str, str], lacking: list[str]
) -> tuple[dict[str, str], str]:
    """The sides of which it is sure, and a sentence on how they were checked."""
    keys = [*examples, *lacking]
    if len(keys) < LEAST_PHOTOS:  # Those that it has told before will do to find the difference.
        keys += sorted({each.photo for each in store.all_sightings()} - set(keys))[:MOST_EXAMPLES]
    if len(keys) < LEAST_PHOTOS:
        raise frame.FrameError(f"it takes {LEAST_PHOTOS} photos to tell sides; give them by eye")
    vectors = np.array(
        [_lean(patches, store.image(k), store.on_animal(k)) for k in frame.track(keys, "Looking")]
    )
    leans = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -1]
    signs = np.sign(leans) * (abs(leans) > SURE * np.median(abs(leans)))
    votes = signs[: len(examples)] * [SIGNS[side] for side in examples.values()]
    agreeing, sure = max((votes > 0).sum(), (votes < 0).sum()), np.count_nonzero(votes)
    if not sure:
        raise frame.FrameError("no example shows its side plainly; give one that is square on")
    if agreeing < AGREEMENT * sure:
        raise frame.FrameError(
            f"the model agrees with only {agreeing:,} of the {sure:,} sides that you gave, so it"
            " tells none; check them. It needs photos of upright animals, from the side"
        )
    names = {sign * np.sign(votes.sum()): side for side, sign in SIGNS.items()}
    sides = {k: names[s] for k, s in zip(lacking, signs[len(examples) :], strict=False) if s}
    checked = f" The model agrees with {agreeing:,} of {sure:,} sides that you gave."
    return sides, checked if sure > 1 else ""


def _lean(patches: PatchReader, picture: Image.Image, mask: np.ndarray) -> np.ndarray:
    """[D], of unit length: what lies on the animal's right rather than its left, in the picture."""

    def moment(picture: Image.Image, mask: np.ndarray) -> np.ndarray:
        tokens = patches(picture)[0]
        weights = cv2.resize(mask.astype("f4"), tokens.shape[1::-1], interpolation=cv2.INTER_AREA)
        weights, across = weights + 1e-6, np.arange(tokens.shape[1])
        offsets = across - np.average(across, weights=weights.sum(axis=0))
        return np.einsum("rc,rcd->d", weights * offsets, tokens)

    # A token also knows its place in the picture, which the mirror image takes out.
    lean = moment(picture, mask) - moment(ImageOps.mirror(picture), mask[:, ::-1])
    return lean / (np.linalg.norm(lean) + 1e-9)
