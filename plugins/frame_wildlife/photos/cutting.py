"""Finding the animals in a photo, and cutting a picture and a mask for each."""

from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import frame
from frame_wildlife.nn.locator import Animal, Locator
from frame_wildlife.photos.stills import Still

PICTURE_SIDE = 768
MASK_SIDE = 256
FILLS = 0.6
"""A lone animal that spans this share of a side keeps its whole photo as its picture."""
MARGIN = 0.1
UNSEEN = -1.0
WHOLE = np.array([0.0, 0, 1, 1])


class Entry(NamedTuple):
    """One animal, as a catalogue keeps it."""

    picture: bytes
    mask: bytes
    part: np.ndarray | None
    """The corners of the picture in the photo, as fractions, unless it is all of it."""
    confidence: float
    """0 for a tight crop, in which nothing stands out, and `UNSEEN` where no animal was found."""


def locate(locator: Any, photo: Image.Image | Still) -> list[Animal]:
    """A `Still` is for a locator that has `locate_still`."""
    try:
        if isinstance(photo, Still):
            return locator.locate_still(photo)
        return locator.locate(photo)
    except frame.FrameError as error:
        if isinstance(error, frame.Unreadable):
            raise
        raise frame.FrameError(f"{error} Tight crops need no locator: --locator none.") from error


def all_of_it(confidence: float) -> Animal:
    return Animal.of_mask(np.ones((1, 1), bool), confidence)


def subject_of(locator: Locator, photo: Image.Image) -> Animal:
    """In a photo that is known to show one animal."""
    return next(iter(locate(locator, photo)), all_of_it(0))


def entry_of(photo: Image.Image, animal: Animal, crop: bool | None) -> Entry:
    """With `crop` None, a small animal is cut."""
    start, extent = np.reshape(animal.box, (2, 2))
    crop = extent.max() < FILLS if crop is None else crop
    part = np.r_[start - MARGIN * extent, start + (1 + MARGIN) * extent].clip(0, 1)
    part = part if crop else WHOLE
    mask = Image.fromarray(animal.mask.astype(np.uint8) * 255)
    mask = cut(mask, part, (MASK_SIDE, MASK_SIDE)).convert("1", dither=Image.Dither.NONE)
    mask.save(png := BytesIO(), "PNG")
    sides = (part[2:] - part[:2]) * photo.size
    width, height = np.maximum(1, sides * min(1, PICTURE_SIDE / sides.max())).round().astype(int)
    cut(photo, part, (width, height)).save(jpeg := BytesIO(), "JPEG", quality=90)
    return Entry(jpeg.getvalue(), png.getvalue(), part if crop else None, animal.confidence)


def cut(image: Image.Image, part: np.ndarray, size: tuple[int, int]) -> Image.Image:
    left, top, right, bottom = part * (image.size * 2)
    return image.resize(size, Image.Resampling.BICUBIC, (left, top, right, bottom))
