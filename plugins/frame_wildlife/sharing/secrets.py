"""Taking paths and positions out of settings and facts that leave the user's computer."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from frame_wildlife.reports.redaction import Redactor, is_position_column

_PLACE = re.compile(r"(.*_)?(bounds|bbox|extent|cent(re|er)|location|site|station)", re.I)
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")


def without_secrets(value: Any, known: Iterable[str | Path] = (), numbers: bool = True) -> Any:
    """A copy of a recipe, or of any JSON, with no path, password or fine position in a text.

    With `numbers`, one that seems to be a coordinate is rounded to a degree or to 100 km.
    `known` are paths to look for besides those that have the shape of one.
    """
    redactor = Redactor(known)

    def cleaned(item: Any, placed: bool = False) -> Any:
        if isinstance(item, str):
            return redactor.name(_CREDENTIALS.sub("", item))
        if isinstance(item, dict):
            values = (cleaned(each, placed or _is_place(key, each)) for key, each in item.items())
            return dict(zip(cleaned(list(item)), values, strict=True))
        if isinstance(item, list):
            pair = len(item) in (2, 4) and all(map(_is_fine, item))
            return _distinct([cleaned(each, placed or pair) for each in item], item)
        return _coarse(item) if numbers and placed and type(item) in (int, float) else item

    return cleaned(value)


def _is_place(key: str, value: Any) -> bool:
    """An `x` or a `centre` may as well be a share of an image, as in an augmentation."""
    numbers = value if isinstance(value, list) else [value]
    share = all(isinstance(each, int | float) and abs(each) <= 2 for each in numbers)
    doubtful = key.lower() in ("x", "y") or _PLACE.fullmatch(key)
    return not share if doubtful else is_position_column(key)


def _is_fine(number: Any) -> bool:
    return isinstance(number, float) and 1 < abs(number) <= 180 and round(number, 2) != number


def _coarse(number: float) -> float:
    return type(number)(round(number, 0 if abs(number) <= 360 else -5))


def _distinct(shown: list[Any], given: list[Any]) -> list[Any]:
    """Names that differed only in what is hidden get a number, so that they stay apart."""
    return [
        f"{new} ({at})" if isinstance(new, str) and new != old and shown.count(new) > 1 else new
        for at, (new, old) in enumerate(zip(shown, given, strict=True), 1)
    ]
