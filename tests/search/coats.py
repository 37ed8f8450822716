"""Simulated coats whose answer is planted, and searches of them in memory."""

import cv2
import numpy as np
from PIL import Image

import frame
from frame_plugins.datasets.simulated.animals import smooth_noise
from frame_wildlife.photos.sightings import Sighting
from frame_wildlife.search.gallery import Album
from frame_wildlife.search.recipe import read_identification
from frame_wildlife.search.shelves import MemoryShelf

SIDE = 320
BODY = cv2.ellipse(np.zeros((SIDE, SIDE), np.uint8), (160, 160), (110, 62), 0, 0, 360, 1, -1)
BLOBS = {
    "describers": {"blobs": {"use": "sift", "points": 120}},
    "clues": {"blobs": {"use": "votes", "describer": "blobs", "shortlist": 8}},
}
"""The quickest search that tells these coats apart."""


def pattern(seed, kind):
    cells = (26, 9) if kind == "lines" else (30, 30)
    field = smooth_noise(np.random.default_rng(seed), cells, SIDE)
    return np.where(abs(field) < 0.13 if kind == "lines" else field > 0.3, 220, 70).astype(np.uint8)


def photograph(animal, bush, kind="patches", angle=0, scale=1, blur=0.8):
    """The photo, its mask, and the affine map that posed the coat."""
    pose = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), angle, scale)
    coat, mask = (
        cv2.warpAffine(each, pose, (SIDE, SIDE)) for each in (pattern(animal, kind), BODY)
    )
    pixels = cv2.GaussianBlur(np.where(mask, coat, pattern(1000 + bush, kind)), (0, 0), blur)
    return Image.fromarray(pixels).convert("RGB"), mask > 0, pose


def neighbours(animal, other):
    """Two boxes of one frame, with no outlines. Each holds its animal and part of the other."""
    pair = np.hstack([pattern(each, "patches")[:200, :200] for each in (animal, other)])
    whole = Image.fromarray(cv2.GaussianBlur(pair, (0, 0), 0.8)).convert("RGB")
    return [(whole.crop((left, 0, left + 255, 200)), None) for left in (0, 145)]


def album_of(pictures, recipe=None, plugins=()):
    """The recipe's clues, and an album of a dict of photos and masks. Embeddings are noise."""
    parts = read_identification(recipe, None, plugins).build(frame.Registry(plugins))

    def embeddings(keys):
        noise = [np.random.default_rng(list(key.encode())).normal(size=16) for key in keys]
        return (noise / np.linalg.norm(noise, axis=1, keepdims=True)).astype(np.float32)

    shelf = MemoryShelf(lambda key: pictures[key][:2], embeddings)
    return parts.clues, Album(shelf, parts.describers)


def sighting(key, name=None, **details):
    return Sighting(key, f"{key}.jpg", name, details)
