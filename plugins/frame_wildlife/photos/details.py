"""What a row of a table and its photo's camera say, as a sighting."""

import pandas as pd

from frame_wildlife.photos.exif import Capture, read_exif
from frame_wildlife.photos.photos import PassedOver, Photos
from frame_wildlife.photos.sightings import Sighting

NOT_DETAILS = ("path", "identity", "split")


def sighting_of(dataset: Photos, row: int, photo: str) -> Sighting:
    cells = dataset.table.iloc[row].to_dict()
    details = {
        str(column): str(cell)
        for column, cell in cells.items()
        if column not in NOT_DETAILS and pd.notna(cell) and str(cell)
    }
    if details.get("photo") == photo:  # The table is one of the catalogue's own.
        del details["photo"]
    exif = _cells(read_exif(dataset.file(row)))
    # What differs from the camera's came from the table, perhaps under another heading.
    read = {key: v for key, v in _cells(dataset.capture(row)).items() if v != exif.get(key)}
    if "date" in read and (time := dataset.capture(row).time):  # Only the date was wrong.
        read["time"] = f"{time:%H:%M:%S}"
    typed = Sighting(
        photo, cells["path"], cells["identity"] or None, details | read | details, exif
    )
    # A cell stays as typed, unless only its tidy form can be understood, as with "4:30 pm".
    unclear = ["time"] * (not typed.time) + ["latitude", "longitude"] * (not typed.position)
    return typed._replace(details=typed.details | {k: read[k] for k in unclear if k in read})


def passed_sighting(passed: PassedOver) -> Sighting:
    """As yet without a key."""
    exif = _cells(read_exif(passed.file))
    read = {key: cell for key, cell in _cells(passed.capture).items() if cell != exif.get(key)}
    if "date" in read and passed.capture.time:  # Its time of day may be the camera's own.
        read["time"] = f"{passed.capture.time:%H:%M:%S}"
    return Sighting("", passed.path, None, read | passed.cells, exif)


def _cells(capture: Capture) -> dict[str, str]:
    cells: dict[str, str] = {}
    if capture.time:
        cells |= {"date": f"{capture.time:%Y-%m-%d}", "time": f"{capture.time:%H:%M:%S}"}
    if capture.latitude is not None and capture.longitude is not None:
        position = {"latitude": capture.latitude, "longitude": capture.longitude}
        cells |= {key: str(round(degrees, 7)) for key, degrees in position.items()}
    return cells | ({"camera": capture.camera} if capture.camera else {})
