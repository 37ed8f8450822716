"""What review.html may say of a photo. The file is passed on, so it tells no position and no path.

Any column, folder or file name can hold either, in any notation. So nothing is searched for them:
text is let through only in the few forms listed here.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from frame_wildlife.review.desk import Card

CAMERA_FILE = re.compile(r"([a-z_]{3,4}\d{4,5}|p?\d{1,8})\.[a-z]{3,4}", re.IGNORECASE)
"""A name that a camera gave, such as IMG_0412.JPG."""
TIME = re.compile(r"\d{4}(-\d\d){0,2}([ T]\d\d:\d\d)?")
TRAITS = ("species", "sex", "age")
TRAIT = re.compile(r"[^\W\d]+([ -][^\W\d]+){0,2}|\d{1,2}(\.\d)?")
"""Up to three words, or an age in years."""


def shared_cards(cards: Iterable[Card]) -> Iterator[Card]:
    """Folders and encounters are numbered, which still shows what belongs together."""
    folders: dict[str, int] = {}
    encounters: dict[str, int] = {}
    for card in cards:
        folder, _, file = card.path.replace("\\", "/").rpartition("/")
        file = file if CAMERA_FILE.fullmatch(file) else card.photo
        time = TIME.match(card.taken or "")
        yield Card(
            photo=card.photo,
            path=f"folder {_number(folder, folders)}/{file}" if folder else file,
            name=card.name,
            taken=time[0] if time else None,
            side=card.side,
            verdict=card.verdict,
            group=card.group,
            best=card.best,
            encounter=card.encounter and str(_number(card.encounter, encounters)),
            detail=card.detail,
        )


def shared_details(details: Mapping[str, str]) -> dict[str, str]:
    return {
        column: cell
        for column, cell in details.items()
        if column.lower() in TRAITS and TRAIT.fullmatch(cell)
    }


def _number(label: str, numbers: dict[str, int]) -> int:
    return numbers.setdefault(label, len(numbers) + 1)
