"""A photo as a page shows it: at a smaller size, and with its mask as an outline."""

import json
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from frame_wildlife.catalog.store import Store

MASK_SIDE = 256


def shrunk(jpeg: bytes, side: int) -> bytes | None:
    """None for a picture that is absent or damaged, which the page says in its place."""
    try:
        picture = Image.open(BytesIO(jpeg), formats=["JPEG"])
        picture.thumbnail((side, side), reducing_gap=1)
        picture.info.clear()  # Pillow would copy a comment, in which a camera can say where it is.
        picture.save(encoded := BytesIO(), "JPEG", quality=75)
    except OSError:
        return None
    return encoded.getvalue()


def outline(png: bytes | None) -> str:
    """An SVG path round the animal, in fractions of the picture; empty where there is none."""
    import cv2  # The app starts without it.

    try:
        mask = Image.open(BytesIO(png or b""), formats=["PNG"]).convert("L")
    except OSError:
        return ""
    # A coarse mask is enlarged smoothly, so that its outline is no staircase.
    mask = mask.resize((MASK_SIDE, MASK_SIDE), Image.Resampling.BILINEAR)
    inside = (np.asarray(mask) > 127).astype(np.uint8)
    if inside.all():
        return ""
    contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(cv2.approxPolyDP(each, 0.8, True)[:, 0] + 0.5) / MASK_SIDE for each in contours]
    return "".join("M" + " ".join(f"{x:.3f},{y:.3f}" for x, y in ring) + "Z" for ring in rings)


def close_up(store: Store, photo: str) -> dict[str, Any]:
    """What a page needs, beyond its card, to show a photo large.

    A match's `points` are x, y, and the candidate's x, y, as fractions of the pictures.
    """
    matches = [
        {"photo": other, "score": score, "matched": matched, "points": json.loads(points)}
        for other, score, matched, points in store.candidates(photo)
    ]
    return {
        "details": store.sighting(photo).facts,
        "outline": outline(store.mask(photo)),
        "matches": matches,
    }
