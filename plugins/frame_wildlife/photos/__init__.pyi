from .base import PhotoDataset
from .boxes import Box
from .columns import PHOTO_COLUMNS
from .exif import Capture
from .images import PHOTO_SUFFIXES, open_image, read_square
from .options import PhotoOptions
from .paths import photos_under
from .photos import Photos
from .sightings import SIDE_COLUMNS, Sighting

__all__ = [
    "PHOTO_COLUMNS",
    "PHOTO_SUFFIXES",
    "SIDE_COLUMNS",
    "Box",
    "Capture",
    "PhotoDataset",
    "PhotoOptions",
    "Photos",
    "Sighting",
    "open_image",
    "photos_under",
    "read_square",
]
