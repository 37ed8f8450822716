"""The best frames of a video, as photos in the user's cache that carry the video's time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import file_digest
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser as date_parser
from PIL import Image
from PIL.ExifTags import IFD, Base

import frame
from frame_wildlife.photos.columns import FILE
from frame_wildlife.photos.exif import read_exif
from frame_wildlife.photos.images import PHOTO_SUFFIXES, VIDEO_SUFFIXES, BadPhoto
from frame_wildlife.tables.folders import walk
from frame_wildlife.tables.problems import Problems

KEPT, LOOKED_AT, SIDE = 3, 24, 320
"""So many frames are kept of so many, which are compared at this size."""
_CONTAINERS = "mov,mp4,avi,matroska,mpegts,mpeg,asf"
"""No playlist is among them, so a file cannot send the decoder to another or to the network."""
_STAMP = re.compile(r"(?<!\d)(20\d\d)[-_]?(\d\d)[-_]?(\d\d)[-_ T]*(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)")


def with_filmed(table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """Each video's row becomes a row for each of its best frames, with a path like 7.MP4#t=2.5."""
    filmed = [file.suffix.lower() in VIDEO_SUFFIXES for file in table[FILE]]
    if not any(filmed):
        return table
    found: list[list[tuple[str, Path]]] = []
    faults = []
    rows = zip(table["path"], table[FILE], filmed, strict=True)
    for path, file, is_video in frame.track(rows, "Watching videos", len(table)):
        try:
            frames = best_frames(file) if is_video else {"": file}
            found.append([(f"{path}{mark}", each) for mark, each in frames.items()])
            faults.append("")
        except BadPhoto as error:
            found.append([])
            faults.append(f"video '{path}' {error.reason}")
    table = problems.skip_faults(
        table.assign(_frames=pd.Series(found, table.index, object)), faults
    )
    table = table.explode("_frames", ignore_index=True)
    pairs = table.pop("_frames").tolist()
    files = pd.Series([file for _, file in pairs], table.index, object)
    return table.assign(path=pd.Series([path for path, _ in pairs], dtype=str), **{FILE: files})


def best_frames(file: Path) -> dict[str, Path]:
    """By their marks, such as "#t=2.5", in the order of the video."""
    import av  # Slow to load, and most cards have no video.

    try:
        with file.open("rb") as stream:
            digest = file_digest(stream, "sha256").hexdigest()[:32]
        index = frame.cache_folder("filmed") / digest / "frames.json"
        with suppress(OSError, ValueError):
            kept = {mark: index.with_name(name) for mark, name in json.loads(index.read_bytes())}
            if all(each.is_file() for each in kept.values()):
                return kept
        options = {"format_whitelist": _CONTAINERS}
        with av.open(str(file.absolute()), options=options, metadata_errors="replace") as video:
            began, sampled = _time_of(file, video), dict(_sampled(video))
    except (av.FFmpegError, OSError) as error:
        raise BadPhoto(file, f"cannot be read: {error.strerror or error}") from error
    if not sampled:
        raise BadPhoto(file, "cannot be read: it holds no picture")

    kept = {}
    for seconds in _best(sampled):
        exif = Image.Exif()
        if began:
            time = began + timedelta(seconds=seconds)
            exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
        kept[f"#t={seconds:g}"] = index.with_name(f"{len(kept)}.jpg")
        with frame.atomic(kept[f"#t={seconds:g}"]) as scratch:
            sampled[seconds].save(scratch, "JPEG", quality=95, exif=exif)
    frame.write_text(index, json.dumps([(mark, each.name) for mark, each in kept.items()]))
    return kept


def _sampled(video: Any) -> Iterator[tuple[float, Image.Image]]:
    """Evenly, by their seconds. A video that was cut off, as by a flat battery, gives its start."""
    import av

    step, due = (video.duration or 0) / av.time_base / LOOKED_AT or 0.5, 0.0
    first, count = None, 0
    with suppress(av.InvalidDataError, av.EOFError):
        for number, picture in enumerate(video.decode(video=0) if video.streams.video else ()):
            time = number / 30 if picture.time is None else picture.time
            first = time if first is None else first
            if time - first >= due:
                due, count = time - first + step, count + 1
                yield (
                    round(time - first, 2),
                    picture.to_image().rotate(picture.rotation, expand=True),
                )
            if count > 2 * LOOKED_AT:
                return


def _best(sampled: dict[float, Image.Image]) -> list[float]:
    """Those in which most sharp detail differs from the background, and not side by side."""
    from scipy import ndimage

    first = next(iter(sampled.values()))
    size = (SIDE, max(1, round(SIDE * first.height / first.width)))
    greys = np.array([each.convert("L").resize(size) for each in sampled.values()], np.float32)
    greys /= greys.mean(axis=(1, 2), keepdims=True) + 1  # The exposure settles as it films.
    differs = ndimage.uniform_filter(np.abs(greys - np.median(greys, axis=0)), (0, 7, 7)) > 0.1
    detail = np.abs(greys - ndimage.uniform_filter(greys, (0, 3, 3)))
    scores = (detail * (differs + 0.01)).sum(axis=(1, 2))
    scores[differs[:, :, [0, -1]].mean(axis=(1, 2)) > 0.05] /= 2  # It is partly out of view.

    chosen: list[int] = []
    for at in np.argsort(-scores, kind="stable").tolist():
        apart = all(abs(at - other) > 1 for other in chosen)
        if not chosen or (apart and differs[at].any() and scores[at] > scores.max() / 3):
            chosen.append(at)
    return sorted(list(sampled)[at] for at in chosen[:KEPT])


def _time_of(file: Path, video: Any) -> datetime | None:
    """Trail cameras know no zones, and write their own clock where the format expects UTC."""
    for tags in (video.metadata, *(stream.metadata for stream in video.streams)):
        for key in ("com.apple.quicktime.creationdate", "creation_time", "date"):
            with suppress(KeyError, ValueError, OverflowError):
                text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", tags[key])
                if ":" in text and (time := date_parser.parse(text, ignoretz=True)).year > 1971:
                    return time
    with suppress(ValueError):
        if stamp := _STAMP.search(file.stem):
            year, month, day, hour, minute, second = map(int, stamp.groups())
            return datetime(year, month, day, hour, minute, second)
    return _by_the_photos(file)


def _by_the_photos(file: Path) -> datetime | None:
    """The time at which it was saved, if the photos beside it show that copying has kept those."""
    pairs = [
        (taken, taken - datetime.fromtimestamp(photo.stat().st_mtime))
        for photo in islice(walk(file.parent, PHOTO_SUFFIXES, depth=0), 50)
        if (taken := read_exif(photo).time)
    ]
    if not pairs:
        return None
    times, lags = zip(*pairs, strict=True)
    telling = max(times) - min(times) > timedelta(hours=1) or abs(lags[0]) < timedelta(minutes=2)
    if telling and max(lags) - min(lags) < timedelta(minutes=2):
        return datetime.fromtimestamp(file.stat().st_mtime) + lags[0]
    return None
