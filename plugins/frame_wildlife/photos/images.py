"""Decoding a photo: upright, cropped to its box, and RGB."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

import frame
from frame_wildlife.photos.boxes import Box

MAX_PIXELS = 170_000_000
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".m4v", ".mkv", ".mts", ".mpg", ".wmv", ".asf")
UNSUPPORTED_SUFFIXES = (".heic", ".heif", ".avif", ".gif", ".cr2", ".cr3", ".nef", ".arw", ".dng")

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_ENDINGS = (b"\xff\xd9", b"IEND\xaeB`\x82")

# About odd EXIF data, and Pillow's own pixel limit. `catch_warnings` is not safe among threads.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin|JpegImagePlugin)$")


class BadPhoto(frame.FrameError):
    def __init__(self, file: Path, reason: str) -> None:
        super().__init__(file, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"photo '{self.args[0]}' {self.reason}"


def read_photo(file: Path, box: Box | None = None, longest: int | None = None) -> Image.Image:
    """The photo with its own proportions, reduced if a side is above `longest`."""
    with open_image(file) as image:
        box = _in_pixels(file, image, box)
        scale = min(1, longest / max(box.width, box.height)) if longest else 1
        return _cut(
            image, box, (max(1, round(box.width * scale)), max(1, round(box.height * scale)))
        )


def read_square(file: Path, box: Box | None, size: int) -> Image.Image:
    with open_image(file) as image:
        return _cut(image, _in_pixels(file, image, box), (size, size))


def read_pixels(file: Path) -> tuple[str, int, int, int]:
    """A digest of the pixels, which no tag changes; the upright width and height; and the tag
    that says which way is up."""
    with open_image(file) as image:
        size, orientation = _upright_size(image), _orientation(image)
        digest = sha256(repr(image.size).encode())
        digest.update(as_rgb(image).tobytes())
    return digest.hexdigest()[:32], *size, orientation if orientation in range(1, 9) else 1


def read_mask(file: Path, photo: Path, box: Box | None, size: tuple[int, int]) -> np.ndarray:
    """The mask of a whole photo, at any resolution, cut as the photo is: booleans [h, w]."""
    with open_image(photo) as image:
        (width, height), box = _upright_size(image), _in_pixels(photo, image, box)
    with open_image(file) as image:
        shown = _shown(ImageOps.exif_transpose(image), lossy=image.format == "JPEG")
    across, down = shown.width / width, shown.height / height
    if abs(across * height - shown.height) > 2:
        raise BadPhoto(file, f"has other proportions than the photo's {width} by {height} pixels")
    box = Box(box.x * across, box.y * down, box.width * across, box.height * down, box.theta)
    return np.asarray(_cut(shown, box, size))[..., 0] > 127


def verify_photo(file: Path, box: Box | None) -> None:
    """Raise for the faults that show without decoding, which include a file cut short."""
    with open_image(file) as image, file.open("rb") as stream:
        if box:
            _in_pixels(file, image, box)
        stream.seek(-8, os.SEEK_END)
        if not stream.read().endswith(
            _ENDINGS
        ):  # Some cameras append data, so only decoding tells.
            image.draft(None, (1, 1))
            image.load()


@contextmanager
def open_image(file: Path) -> Iterator[Image.Image]:
    too_large = f"has more pixels than the limit of {MAX_PIXELS:,}; reduce it"
    try:
        with Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise BadPhoto(file, too_large)
            yield image
    except Image.DecompressionBombError as error:
        raise BadPhoto(file, too_large) from error
    except FileNotFoundError as error:
        raise BadPhoto(file, "is missing") from error
    except UnidentifiedImageError as error:
        raise BadPhoto(file, "is no JPEG, PNG, TIFF, WebP or BMP image") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise BadPhoto(file, f"cannot be read: {error}") from error


def _shown(mask: Image.Image, lossy: bool) -> Image.Image:
    """White where the mask is opaque, if any of it is not, and otherwise where it is not 0."""
    values = np.atleast_3d(np.asarray(mask))
    if mask.mode.endswith("A"):
        values = values[..., -1:] > 127 if values[..., -1].min() < 255 else values[..., :-1]
    shown = (values > (127 if lossy else 0)).any(axis=2)
    return Image.fromarray(shown.astype(np.uint8) * 255)


def _orientation(image: Image.Image) -> int:
    # Pillow turns a TIFF itself, and gives its size as turned.
    return 1 if image.format == "TIFF" else image.getexif().get(ExifTags.Base.Orientation, 1)


def _upright_size(image: Image.Image) -> tuple[int, int]:
    return (image.height, image.width) if _orientation(image) in (5, 6, 7, 8) else image.size


def _in_pixels(file: Path, image: Image.Image, box: Box | None) -> Box:
    width, height = _upright_size(image)
    x, y, w, h, theta, relative = box or Box(0, 0, width, height)
    if relative:
        x, y, w, h = x * width, y * height, w * width, h * height
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
    if right - left < 1 or bottom - top < 1 or (theta and max(w, h) > 2 * max(width, height)):
        raise BadPhoto(file, f"is {width} by {height} pixels, and its box lies outside it")
    return Box(x, y, w, h, theta) if theta else Box(left, top, right - left, bottom - top)


def _cut(image: Image.Image, box: Box, size: tuple[int, int]) -> Image.Image:
    stored_width, upright = image.width, _upright_size(image)
    orientation = _orientation(image)
    needed = max(size[0] / box.width, size[1] / box.height)
    # A JPEG decodes at a half, a quarter or an eighth of its size in a fraction of the time.
    draft = image.draft(None, (math.ceil(image.width * needed), math.ceil(image.height * needed)))
    scale = draft[1][2] / stored_width if draft else 1
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    image = as_rgb(image)
    x, y, w, h = (value * scale for value in box[:4])
    # A reduced JPEG ends in part of a pixel, which a flip moves to the start.
    x += image.width - upright[0] * scale if orientation in (2, 3, 6, 7) else 0
    y += image.height - upright[1] * scale if orientation in (3, 4, 7, 8) else 0
    if not box.theta:
        area = (x, y, min(x + w, image.width), min(y + h, image.height))
        return image.resize(size, Image.Resampling.BICUBIC, area)
    cos, sin = math.cos(box.theta), math.sin(box.theta)
    left, top = x + (w - w * cos + h * sin) / 2, y + (h - w * sin - h * cos) / 2
    level = image.transform(
        (max(1, round(w)), max(1, round(h))),
        Image.Transform.AFFINE,
        (cos, -sin, left, sin, cos, top),
        Image.Resampling.BILINEAR,
    )
    return level.resize(size, Image.Resampling.BICUBIC)


def as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255.
        white = 1 if image.mode == "F" else 65535
        image = Image.fromarray((np.asarray(image) / white * 255).round().clip(0, 255).astype("u1"))
    return image if image.mode == "RGB" else image.convert("RGB")
