"""Taking paths and positions out of the text of a file that is made to be passed on."""

import os
import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import frame

PATH, POSITION = "[path]", "[position]"

_KNOWN = "\0"
"""Stands for a known folder, whose name may hold any of the signs that end an unknown one."""
_BEFORE = r"""(?<![^\s=:'"`(\[{,])"""
_ROOT = (
    r"/(?=[^/\s][^/\n]*/)|~[/\\]|[A-Za-z]:[/\\](?!/)|\\\\(?=\w)|file:/|sqlite:///(?=/|[A-Za-z]:)"
    r"|\.\.[/\\](?=[^\n]*\w\.[A-Za-z])"  # A table may reach its photos from outside their folder.
)
_TO_FILE = r"""[^\n]*?(?<=[/\\])(?P<name>[^/\\\s]+\.[A-Za-z]\w*)(?=\.?(?:$|[\s,;:'"`)\]}]))"""
_TO_FOLDER = r"""(?:[^\n]*[/\\])?[^\n,;:'"`()\]}]*"""
_PATH = re.compile(rf"(?:{_KNOWN}[/\\]|{_BEFORE}(?:{_ROOT}))(?:{_TO_FILE}|{_TO_FOLDER})", re.M)

_PAIR = re.compile(r"(?<![\d.])(\d{1,3})\.\d{3,}[ ,;_°NSEW+-]{1,5}(\d{1,3})\.\d{3,}")
_OF_POSITION = re.compile(
    r"latitude|longitude|position|coordinate|easting|northing"
    r"|(?<![a-z])(lat|lon|lng|gps|crs|utm)(?![a-z])",
    re.I,
)
# A number, or degrees, minutes and seconds. The first two choices are rows, counts and distances.
_NUMBERS = re.compile(
    r"(?P<kept>(?:\brow |_k?m=|EPSG:)[\d.]+|\d[\d.,]*(?= k?m\b|%| positions| rows| observations))"
    r"""|-?\d(?:(?:[\d.,°º′″'" dm]|:(?=\d))*\d)?"""
)
_POSITION_COLUMN = re.compile(
    r"(.*[\W_]|decimal)?(lat|latitude|lon|lng|long|longitude|easting|northing)([\W_].*)?"
    r"|x|y|utm.*|gps.*|coord.*|position|geometry",
    re.I,
)


def is_position_column(name: str) -> bool:
    return bool(_POSITION_COLUMN.fullmatch(name))


class Redactor:
    """A file keeps its name, and a folder becomes `[path]`.

    Any absolute path is found by its shape. Those that are `known` are also found where a folder's
    name stands alone, and are replaced with none of the words that follow them.
    """

    def __init__(self, known: Iterable[str | Path] = ()) -> None:
        given = [Path(each) for each in (*known, Path.cwd(), os.path.expanduser("~"))]  # noqa: PTH111
        paths = {form for each in given for form in (each.absolute(), each.resolve())}
        folders = {each for path in paths for each in (path, *path.parents) if each.name}
        files = {path for path in paths if os.path.isfile(path)}  # noqa: PTH113 - it never raises
        self._known = {str(each): each.name if each in files else _KNOWN for each in folders}
        self._whole = re.compile(rf"{_BEFORE}(?:{_any_of(self._known)})(?![\w-]|\.\w)")
        names = _any_of({each.name for each in folders - files})
        self._alone = re.compile(
            rf"""(?:(?<=\bin )|(?<=\bunder )|(?<=\bof )|(?<=\bfrom ))'?(?:{names})'?"""
            rf"(?=/?(?:$|[,;:]|\.(?!\w))|/ )|^\s*(?:{names})(?=, row |: )",
            re.M,
        )

    @classmethod
    def of_run(cls, run: frame.Run, dataset: frame.Dataset) -> "Redactor":
        """The data may have moved since the run, so its own options count too."""
        options = getattr(dataset, "options", None)
        values = dict(options).values() if isinstance(options, frame.Options) else ()
        now = (value for value in values if isinstance(value, Path))
        return cls([run.folder, *run.paths.values(), *run.registry.files, *now])

    def name(self, text: str) -> str:
        """Of a sample, a class or a setting, or any text whose numbers are no positions."""
        text = self._whole.sub(lambda found: self._known[found[0]], text.replace(_KNOWN, ""))
        text = _PATH.sub(_file_or_folder, text).replace(_KNOWN, PATH)
        return _PAIR.sub(lambda pair: POSITION if int(pair[1]) or int(pair[2]) else pair[0], text)

    def message(self, text: str) -> str:
        """A note, a problem or an error, which may quote any cell of the user's table."""
        lines = self._alone.sub(PATH, self.name(text)).split("\n")
        return "\n".join(
            _NUMBERS.sub(_coarse, line) if _OF_POSITION.search(line) else line for line in lines
        )

    def throughout(self, value: Any) -> Any:
        """A copy of a page's values, with `name` applied to each text but the pictures."""
        if isinstance(value, str):
            return value if value.startswith("data:image/") else self.name(value)
        if isinstance(value, dict):
            return {self.throughout(key): self.throughout(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(self.throughout, value))
        if is_dataclass(value) and not isinstance(value, type):
            own = {each.name: getattr(value, each.name) for each in fields(value)}
            return replace(value, **self.throughout(own))
        return value


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"


def _file_or_folder(path: re.Match[str]) -> str:
    return path["name"] if path["name"] and not os.path.isdir(path[0]) else PATH  # noqa: PTH112


def _coarse(number: re.Match[str]) -> str:
    """Whole degrees are coarser than 10 km, and so stay."""
    return number[0] if number["kept"] or re.fullmatch(r"-?\d{1,3}", number[0]) else "[…]"
