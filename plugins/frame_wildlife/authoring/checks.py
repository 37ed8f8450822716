"""The contracts of heads, matchers and locators, as `frame.testing.assert_conforms` checks them."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from frame.testing import Subject, check_module, require, trying
from frame_wildlife.nn import Animal

SLACK = 1e-3  # For rounding in a share of a side.


def check_head(subject: Subject) -> None:
    outputs = check_module(replace(subject, inputs=subject.inputs or ("feature", "context")))
    require(isinstance(outputs, Mapping), "shapes", "it must return a dict of named tensors")
    scores = outputs.get("probability", outputs.get("logits"))
    require(scores is not None, "shapes", "it must output `logits` or `probability`")
    classes = subject.offered.get("classes", subject.setting.offered["classes"])
    detail = f"its scores are {list(scores.shape)}, and should be [batch, {classes} classes]"
    require(scores.shape[1:] == (classes,), "shapes", detail)


def check_matcher(subject: Subject) -> None:
    matcher, twin = twins(subject)
    pictures = photos()
    described = {name: _described(matcher, photo, name) for name, photo in pictures.items()}
    first = described["a photo"]
    again = _described(matcher, pictures["a photo"], "a photo")
    require(same(first, again), "repeatable evaluation", "one photo is described in two ways")

    for name, other in described.items():
        for pair in ((first, other), (other, first), (other, other)):
            points = _matched(matcher, pair, name)
            alike = same(points, _matched(matcher, pair, name))
            require(alike, "repeatable evaluation", f"two matches with {name} disagree")
            detail = (
                "another matcher with this signature finds other points in the same features;"
                " a catalogue keeps only what describe() returns"
            )
            require(same(points, _matched(twin, pair, name)), "saving and loading", detail)


def check_locator(subject: Subject) -> None:
    locator, _ = twins(subject)
    pictures = photos()
    found = [_located(locator, photo, name) for name, photo in pictures.items()]
    again = [_located(locator, photo, name) for name, photo in pictures.items()]
    require(same(found, again), "repeatable evaluation", "two calls on one photo disagree")
    with trying("repeatable evaluation", "calling from two threads"), ThreadPoolExecutor(2) as pool:
        together = list(pool.map(locator.locate, pictures.values()))
    require(same(found, together), "repeatable evaluation", "calls from two threads disagree")


def twins(subject: Subject) -> tuple[Any, Any]:
    """Two of the component, which must have one `signature`."""
    one, other = subject.build(), subject.build(draw=1)
    with trying("construction", "reading its `signature`"):
        named = isinstance(one.signature, str) and one.signature
    require(named, "construction", "its `signature` must be text that tells its results apart")
    detail = "the same options give another `signature`, so no kept result would be used again"
    require(one.signature == other.signature, "saving and loading", detail)
    return one, other


def photos() -> dict[str, Image.Image]:
    """A spotted shape off the centre of a wide photo, where a swap of x and y shows."""
    spots = np.random.default_rng(0).integers(0, 256, (14, 16, 3), dtype=np.uint8)
    photo = Image.new("RGB", (320, 192), (90, 120, 70))
    photo.paste(Image.fromarray(spots).resize((112, 98), Image.Resampling.BICUBIC), (192, 12))
    return {
        "a photo": photo,
        "a shifted photo": photo.crop((24, 4, 320, 180)),
        "a blank photo": Image.new("RGB", (40, 60)),
        "a tiny photo": photo.resize((5, 3)),
    }


def _described(matcher: Any, photo: Image.Image, name: str) -> Any:
    given = photo.copy()
    with trying("shapes", f"describing {name}"):
        features = matcher.describe(given)
    require(given == photo, "inputs unchanged", "describe() has changed the photo")
    require(isinstance(features, Mapping), "shapes", "describe() must return a dict of arrays")
    for key, value in features.items():
        numeric = isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
        require(numeric, "dtypes", f"'{key}' is no numeric numpy array, and could not be kept")
    return features


def _matched(matcher: Any, pair: tuple[Any, Any], name: str) -> np.ndarray:
    given = deepcopy(pair)
    with trying("shapes", f"matching {name}"):
        points = matcher.match(*given)
    require(same(given, pair), "inputs unchanged", "match() has changed the features")
    fits = isinstance(points, np.ndarray) and points.shape[1:] == (4,)
    require(fits, "shapes", f"for {name}, match() must give an array [M, 4], even if M is 0")
    require(are_shares(points), "valid positions", "points must be fractions of the sides")
    return points


def _located(locator: Any, photo: Image.Image, name: str) -> list[Animal]:
    given = photo.copy()
    with trying("shapes", f"locating in {name}"):
        animals = locator.locate(given)
    require(given == photo, "inputs unchanged", "locate() has changed the photo")
    listed = isinstance(animals, list) and all(isinstance(each, Animal) for each in animals)
    require(listed, "shapes", f"for {name}, it must return a list of Animal, which may be empty")
    for box, mask, confidence in animals:
        fits = len(box) == 4 and isinstance(mask, np.ndarray) and mask.ndim == 2
        require(fits, "shapes", "an animal has a box of four numbers, and a mask [rows, columns]")
        require(mask.dtype == bool, "dtypes", f"the mask is {mask.dtype}, not bool")
        require(0 <= confidence <= 1, "finite values", "the confidence must be from 0 to 1")
        start, end = np.array(box[:2]), np.add(box[:2], box[2:])
        detail = f"the box {tuple(box)} must be x, y, width and height, as fractions of the sides"
        require(are_shares([start, end]) and (start < end).all(), "valid positions", detail)
        left, top = np.floor(start.clip(0) * mask.shape[::-1]).astype(int)
        right, bottom = np.ceil(end * mask.shape[::-1]).astype(int)
        detail = f"in {name}, the box holds none of the mask, which spans the whole photo"
        require(mask[top:bottom, left:right].any(), "valid positions", detail)
    return animals


def are_shares(values: Any) -> bool:
    return bool((abs(np.asarray(values) - 0.5) <= 0.5 + SLACK).all())


def same(first: Any, second: Any) -> bool:
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True
