"""What the folders of camera cards say: which is a station, and which only a card or a visit."""

import re
from collections.abc import Collection, Iterable, Sequence

_ON_A_CARD = re.compile(r"dcim|[1-9]\d\d[a-z_][a-z0-9_]{4}|movies?|videos?", re.IGNORECASE)
"""The folders that a camera makes, such as DCIM/100RECNX."""
_DATE = r"(19|20)\d\d([-_. ]?\d\d){0,2}|\d\d?[-_. ](\d\d?|[a-z]{3,9})[-_. ](19|20)?\d\d"
_VISIT = re.compile(
    rf"({_DATE})([-_ ]+(to[-_ ]+)?({_DATE}))?"
    r"|(visit|check|(sd[-_ ]?)?card|sd|survey|round|season|session|service|download|batch|week)"
    rf"[-_ #]*(\d+|[a-z])?([-_ ]+({_DATE}))?",
    re.IGNORECASE,
)
_NO_PLACE = re.compile(
    r"(raw[-_ ]?|new[-_ ]?|all[-_ ]?)?(images|photos|pictures|cards|data|media)"
    r"|train|val|valid|validation|test|database|query|gallery|empty|blanks?|animals?"
    r"|(left|right)([-_ ]?(side|flank))?|\.{0,2}|([a-z]:)?[\\/]?",
    re.IGNORECASE,
)
_CARD = re.compile(r"((sd[-_ ]?)?card|sd)[-_ #]*(\d+|[a-r])|\d{4}", re.IGNORECASE)
_CAMERA = re.compile(r"cam(era)?[-_ #]*[a-z]?\d*|[ablr]", re.IGNORECASE)


def natural_order(text: str) -> list[int | str]:
    """Survey 10 comes after survey 9."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text))]


def folders_of(path: str) -> list[str]:
    return re.split(r"[\\/]", path)[:-1]


def card_folder(path: str) -> str:
    """The folder into which the card of this file was copied."""
    folders = folders_of(path)
    while folders and _ON_A_CARD.fullmatch(folders[-1]):
        folders.pop()
    return "/".join(folders)


def stations_in(paths: Iterable[str], others: Collection[str] = ()) -> list[str]:
    """For each file, its station, or "" if its path names none. `others` name no place.

    Nested folders that may each be the station are joined, as in Valley/North, so that two stations
    never become one. A list of stations can still name either part.
    """
    given = [(*folders_of(path), *_renamed(path)) for path in paths]
    places = {parts: _places(parts, others) for parts in set(given)}
    named = [each for each in places.values() if each]
    while named and min(map(len, named)) > 1 and len({each[0] for each in named}) == 1:
        for each in named:  # A folder that holds them all is the study's.
            del each[0]
    return ["/".join(places[parts]) for parts in given]


def station_around(folder: Sequence[str]) -> str:
    """For the parts of the path of a folder that holds one camera's card, and names no station."""
    within = _ON_A_CARD.fullmatch(folder[-1]) or _VISIT.fullmatch(folder[-1]) if folder else False
    return station_around(folder[:-1]) if within else "/".join(_places(folder[-1:], ()))


def _renamed(path: str) -> list[str]:
    """camtrapR names a file that lies in no station's folder STATION__CAMERA__DATE__TIME."""
    found = re.fullmatch(r"(.+?)__\d{4}-\d\d?-\d\d?__.*", path)
    return found[1].split("__") if found and not folders_of(path) else []


def _places(parts: Sequence[str], others: Collection[str]) -> list[str]:
    kept = [
        part
        for part in map(str.strip, parts)
        if part not in others
        and not any(p.fullmatch(part) for p in (_ON_A_CARD, _VISIT, _NO_PLACE))
    ]
    # With nothing else to go by, each card is a place. So is a number that only looks like a year.
    kept = kept or [part for part in parts if _CARD.fullmatch(part) and part not in others][:1]
    # Cameras within a station's folder are its own. With no such folder, each is a station.
    return kept[:1] + [part for part in kept[1:] if not _CAMERA.fullmatch(part)]
