"""The columns of a table of photos."""

import re

from frame_wildlife.tables.reader import Schema

PHOTO_COLUMNS: Schema = {
    "path": ("file_path", "image_path", "file", "file_name", "image", "photo"),
    "identity": ("individual", "individual_id"),
    **dict.fromkeys(["split", "bbox", "date", "species", "orientation", "camera", "encounter"], ()),
    "mask": ("mask_path",),
    "station": ("station_id", "station_name", "trap", "trap_id"),
}

UNLABELLED = ("", "unknown", "____")

NOT_NAMED = re.compile(
    r"(unidentified|unassigned|unnamed|unknown)"
    r"([ _-]?(annotation|individual|animal|photo|image)s?)?",
    re.IGNORECASE,
)
"""What other programs call the folder of the animals that have no name."""

ROLE = "search_role"
"""A "query" is only asked, and a "gallery" photo only searched. Others are both."""

# The user sees none of these.
FILE = "_file"
BOX = "_box"  # As the user gave it.
CROP = "_crop"  # That, or else as a locator found it.
MASK = "_mask"
OTHER = "_other"  # A detector saw something there, but no animal of the study.
WHEN = "_when"  # The date as typed, with any time of day.
LATITUDE, LONGITUDE = "_latitude", "_longitude"
