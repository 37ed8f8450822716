"""Finding animals with no labels, from what a self-supervised transformer attends to."""

from collections.abc import Callable
from typing import Annotated, Any

import cv2
import numpy as np
from PIL import Image
from pydantic import Field, NonNegativeInt
from scipy import ndimage

import frame
from frame_plugins.locators import background
from frame_wildlife.nn import Animal, PatchReader
from frame_wildlife.photos import Still

MASK_SIDE = 160
LIKENESS = 0.1
"""How far the cosine of two patches may fall for one to pass 1/e of its attention to the other."""
MIN_ATTENTION_GAP = 1.0
MIN_TOKEN_GAP = 0.62
"""Between figure and ground. With less of either, the figure is only a part of a tight crop."""
MIN_CONTRAST = 0.09
MIN_PIXELS = 32
SMALLEST_SCENE = 256
"""In pixels. No camera takes a smaller photo, so someone has cropped it to an animal."""
SMALL = 0.45
"""An animal whose box has no side above this share of the photo's is looked at again, closer."""
FILLED = 0.8
"""Beside a figure with this share of the photo, what is left is as likely a patch of its coat."""
CLOSEST = 0.4
"""A doubtful change is seen within this share of its frame. From nearer, any stone stands out."""
SLIVER = 0.05
"""A large figure whose radius is under this share of the photo is a branch or a shadow."""


class SalientLocator:
    """Label-free: the patches that DINOv2 attends to, and those that look like them.

    It finds whatever stands out, of any species, so animals that touch are one, and a stone in an
    empty scene may pass for an animal. Where nothing stands out, a tiny photo or one with bold
    marks is taken as a tight crop, and any other as empty. A further animal counts if it has at
    least `beside` of the subject's area. `backbone` is any vision transformer, which sees `size`
    pixels. A photo with no side above `crops_up_to` pixels is taken as a tight crop, unseen.

    In a catalogue, the frames of a fixed camera are also compared with each other. A frame in
    which nothing has changed is empty, and no outline takes in the background.
    """

    def __init__(
        self,
        registry: frame.Registry,
        *,
        size: Annotated[int, Field(ge=56, le=1024)] = 280,
        beside: frame.Fraction = 0.35,
        crops_up_to: NonNegativeInt = 0,
        backbone: dict[str, Any] | None = None,
    ) -> None:
        self.beside, self.crops_up_to = beside, crops_up_to
        self.patches = PatchReader(registry, backbone, size)
        model = sorted(self.patches.backbone.items())
        self.signature = f"salient 2: {size} {beside} {crops_up_to} {model}"

    def locate(self, photo: Image.Image) -> list[Animal]:
        if max(photo.size) <= self.crops_up_to:
            return [Animal.of_mask(np.ones((1, 1), bool))]
        figure, clear = self._figure(photo)
        if clear and figure.mean() > FILLED:
            return [Animal.of_mask(np.ones((1, 1), bool))]
        found = [self._checked(photo, a) for a in apart(figure, self.beside)] if clear else []
        if animals := [each for each in found if each is not None]:
            return animals
        filled = _thickness(figure) > 0.2 * min(figure.shape)
        marked = _contrast(photo) > MIN_CONTRAST * (0.25 if filled else 1)
        cropped = marked or max(photo.size) < SMALLEST_SCENE
        return [Animal.of_mask(np.ones((1, 1), bool), 0.0)] if cropped else []

    def locate_still(self, still: Still) -> list[Animal]:
        if background.is_unchanged(still):
            return []
        photo, evidence = still.photo, background.evidence_of(still)
        if evidence is None:
            return [a for a in self.locate(photo) if background.may_be_resting(still, a.mask)]

        def look(part: Image.Image, corners: np.ndarray) -> np.ndarray | None:
            return self._against(_lit(part), evidence.within(corners))[0]

        def refined(animal: Animal) -> Animal:
            return (_closer(photo, animal, look) if _is_small(animal) else None) or animal

        figure, finding = self._against(photo, evidence)
        if figure is not None:
            return [refined(each) for each in apart(figure, self.beside)]
        suspect = finding.suspect()
        found = None if suspect is None else _closer(photo, Animal.of_mask(suspect), look, CLOSEST)
        return [found] if found else []

    def _checked(self, photo: Image.Image, animal: Animal) -> Animal | None:
        def look(part: Image.Image, _: np.ndarray) -> np.ndarray | None:
            figure, clear = self._figure(part)
            return figure if clear else None

        if _is_small(animal):
            return _closer(photo, animal, look)
        return animal if _thickness(animal.mask) > SLIVER * MASK_SIDE else None

    def _against(
        self, photo: Image.Image, evidence: background.Evidence
    ) -> tuple[np.ndarray | None, background.Finding]:
        """Any figure that is no part of the background."""
        tokens, attention = self.patches(photo)
        salient, clear = _split(tokens, attention)
        found = background.finding_of(evidence, tokens, salient if clear else None)
        figure = None if found.belonging is None else outlined(found.belonging, photo)
        return figure if figure is not None and figure.any() else None, found

    def _figure(self, photo: Image.Image) -> tuple[np.ndarray, bool]:
        """A mask with the photo's proportions, and whether it stands out from the rest."""
        belonging, clear = _split(*self.patches(photo))
        figure = outlined(belonging, photo)
        return figure, clear and bool(figure.any())


def _is_small(animal: Animal) -> bool:
    return max(animal.box[2:]) <= SMALL


def _closer(
    photo: Image.Image,
    animal: Animal,
    look: Callable[[Image.Image, np.ndarray], np.ndarray | None],
    least: float = 0,
) -> Animal | None:
    """A small animal spans too few patches for a good outline. `look` gives the figure in a part
    of the photo, whose corners are fractions of the sides. It spans the share `least` or more."""
    x, y, width, height = animal.box
    half = max(0.8 * width * photo.width, 0.8 * height * photo.height, least * max(photo.size) / 2)
    centre = np.array([x + width / 2, y + height / 2]) * photo.size
    corners = np.r_[(centre - half).clip(0), np.minimum(centre + half, photo.size)].round()
    if (corners[2:] - corners[:2]).min() < MIN_PIXELS:
        return None
    if (figure := look(photo.crop(tuple(corners)), corners / (photo.size * 2))) is None:
        return None
    scale = 4 * MASK_SIDE / max(photo.size)
    left, top, right, bottom = (corners * scale).round().astype(int)
    mask = np.zeros((np.array(photo.size[::-1]) * scale).round().astype(int), bool)
    inner = apart(figure, 1)[0].mask.astype(np.uint8)
    mask[top:bottom, left:right] = cv2.resize(inner, (right - left, bottom - top))
    return Animal.of_mask(mask) if mask.any() else None


def _lit(part: Image.Image) -> Image.Image:
    """With its middle raised out of any darkness, as of an animal against the sky."""
    grey = np.asarray(part.convert("L").resize((24, 24)))[6:18, 6:18]
    gamma = np.clip(np.log(0.45) / np.log((np.median(grey) + 1) / 257), 0.35, 1)
    return part.point((255 * np.linspace(0, 1, 256) ** gamma).round().tolist() * 3)


def outlined(belonging: np.ndarray, photo: Image.Image) -> np.ndarray:
    """From patches between -1 and 1 to a mask with the photo's proportions, and no small holes."""
    size = [max(1, round(side * MASK_SIDE / max(photo.size))) for side in photo.size]
    smooth = cv2.GaussianBlur(belonging, (0, 0), 0.5)
    figure = cv2.resize(smooth, size, interpolation=cv2.INTER_CUBIC) > 0.3
    holes, _ = ndimage.label(ndimage.binary_fill_holes(figure) & ~figure)
    return figure | (holes > 0) & (np.bincount(holes.ravel())[holes] < 0.015 * figure.size)


def _split(tokens: np.ndarray, attention: np.ndarray) -> tuple[np.ndarray, bool]:
    """From -1 for ground to 1 for figure, for unit tokens and the attention to them.

    Attention alone is speckled, and favours the head. So it spreads among patches that look alike,
    and the two groups that it forms are then sorted again by their tokens.
    """
    grid, tokens = attention.shape, tokens.reshape(attention.size, -1)
    alike = np.exp((tokens @ tokens.T - 1) / LIKENESS)
    np.fill_diagonal(alike, 0)
    alike /= alike.sum(axis=1, keepdims=True)
    spread = alike @ (alike @ np.log(attention.ravel()))
    if np.ptp(spread) < 1e-3:
        return -np.ones(grid, np.float32), False
    threshold = np.percentile(spread, [2, 98]).mean()
    for _ in range(5):
        high, low = spread[spread > threshold].mean(), spread[spread <= threshold].mean()
        threshold = (high + low) / 2
    by_tokens = by_attention = 2 * (spread - threshold) / (high - low)
    for _ in range(3):
        figure, ground = tokens[by_tokens > 0].mean(axis=0), tokens[by_tokens <= 0].mean(axis=0)
        axis = figure - ground
        by_tokens = 2 * (tokens - (figure + ground) / 2) @ axis / (axis @ axis)
    clear = high - low > MIN_ATTENTION_GAP and np.linalg.norm(axis) > MIN_TOKEN_GAP
    belonging = ((by_tokens + by_attention) / 2).clip(-1, 1).astype(np.float32)
    return belonging.reshape(grid), bool(clear)


def apart(figure: np.ndarray, beside: float) -> list[Animal]:
    """The figure's separate bodies, with the largest and most central first."""
    labels, count = ndimage.label(figure)
    parts = [labels == number for number in range(1, count + 1)]

    def prominence(part: np.ndarray) -> float:
        offset = np.array(ndimage.center_of_mass(part)) / part.shape - 0.5
        return part.sum() * _thickness(part) * (1 - np.hypot(*offset))

    subject, *rest = sorted(parts, key=prominence, reverse=True)
    area, thickness = beside * subject.sum(), np.sqrt(beside) * _thickness(subject)
    others = [part for part in rest if part.sum() >= area and _thickness(part) >= thickness]
    return [Animal.of_mask(part) for part in (subject, *others)]


def _thickness(mask: np.ndarray) -> float:
    """The radius of the largest disc inside it."""
    return float(ndimage.distance_transform_edt(np.pad(mask, 1)).max())


def _contrast(photo: Image.Image) -> float:
    """At the scale of a coat's marks in a tight crop, where grass and twigs blur away."""
    grey = np.asarray(photo.convert("L").resize((32, 32), Image.Resampling.BOX), np.float32) / 255
    return float((grey - cv2.GaussianBlur(grey, (0, 0), 3)).std())
