"""From the rows that a reader lists to rows with clean text, a file and a box."""

from pathlib import Path

import pandas as pd

import frame
from frame_wildlife.photos.boxes import Box
from frame_wildlife.photos.columns import BOX, FILE, LATITUDE, LONGITUDE, MASK, UNLABELLED, WHEN
from frame_wildlife.photos.images import PHOTO_SUFFIXES, BadPhoto, verify_photo
from frame_wildlife.photos.masks import Mask
from frame_wildlife.photos.paths import NoSuchPhoto, PhotoFinder
from frame_wildlife.tables.cells import (
    DateOrder,
    as_text,
    categories,
    dates,
    flag_near_names,
    is_missing,
    label_names,
    numbers,
    plain_name,
)
from frame_wildlife.tables.problems import Problems, with_origins

POSITION = {
    LATITUDE: (90, "latitude", "lat", "decimallatitude"),
    LONGITUDE: (180, "longitude", "lon", "lng", "long", "decimallongitude"),
}
OVERHANG = 1.05  # A detector's box may pass the photo's edge by a little.


def tidied(
    table: pd.DataFrame, root: Path, date_order: DateOrder | None, problems: Problems
) -> pd.DataFrame:
    """Every cell as text, in one spelling, and each box as a `Box`."""
    table = table.reset_index(drop=True).rename(columns=str)
    if table.empty and "path" not in table:
        table = table.assign(path="")
    if "path" not in table:
        raise frame.FrameError(f"the photos have no column 'path' among {', '.join(table)}")
    for name in table:
        if name in ("path", "mask"):
            table[name] = [_from_root(cell, root) for cell in table[name]]
        if name != "bbox" and not name.startswith("_"):
            table[name] = as_text(table[name])
    table = _with_boxes(with_origins(table), problems)
    names = label_names(table.get("identity", pd.Series("", table.index)))
    table["identity"] = names.mask(names.str.lower().isin(UNLABELLED), "")
    if "date" in table:
        table[WHEN], table["date"] = table["date"], dates(table, date_order, problems)
    for name in ("encounter", "camera", "station", "species"):
        if name in table:
            table[name] = label_names(table[name].mask(is_missing(table[name]), ""))
    for name in table:
        if name.lower() in ("species", "orientation", "viewpoint", "side", "sex"):
            table[name] = categories(label_names(table[name]))
    table = problems.skip(table, table["path"] == "", "no photo is named")
    return _with_positions(table, problems)


def of_species(
    table: pd.DataFrame, species: str, lenient: bool, problems: Problems
) -> pd.DataFrame:
    """With `lenient`, as for a trained run, photos of no stated species are kept."""
    given = table.get("species", pd.Series("", table.index, dtype=str))
    wanted = given.str.casefold() == plain_name(species).casefold()
    wanted |= lenient & (given == "")
    if len(table) and not wanted.any():
        names = set(given) - {""}
        hint = frame.suggest(species, names) if names else "the data has no column `species`"
        raise frame.FrameError(f"data.species: no photo is of '{species}'; {hint}")
    reason = "'{path}' is of the species '{species}', which data.species leaves out"
    return problems.skip(table, ~wanted, reason, filtered=True)


def with_files(table: pd.DataFrame, root: Path, problems: Problems) -> pd.DataFrame:
    finder = PhotoFinder(root)
    files, masks, faults = [], [], []
    for path, mask in zip(table["path"], table.get("mask", [""] * len(table)), strict=True):
        try:
            file = finder.find(path)
        except NoSuchPhoto as error:
            faults.append(f"photo '{path}' {error}")
            continue
        files.append(file)
        faults.append("")
        # A column of that name may hold anything else, and a missing mask matters only if used.
        named = mask.lower().endswith(PHOTO_SUFFIXES)
        masks.append(Mask(finder.find_or_suppose(mask)) if named else None)
    table = problems.skip_faults(table, faults)
    found = {FILE: files, MASK: masks}
    return table.assign(**{key: pd.Series(found[key], table.index, object) for key in found})


def sound(table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """Leave out damaged and repeated photos before the split, which they would skew."""
    faults = []
    for path, file, box in zip(table["path"], table[FILE], table[BOX], strict=True):
        try:
            verify_photo(file, box)
            faults.append("")
        except BadPhoto as error:
            faults.append(f"photo '{path}' {error.reason}")
    table = problems.skip_faults(table, faults)
    samples = zip(table[FILE], table[BOX], table[MASK], strict=True)
    table = table.assign(_sample=pd.Series(samples, table.index))
    named = table[table["identity"] != ""]
    disputed = named.groupby("_sample", sort=False)["identity"].transform("nunique") > 1
    table = problems.skip(
        table,
        disputed.reindex(table.index, fill_value=False),
        "photo '{path}' is listed as '{identity}' and under another name; give each a box",
    )
    again = table.duplicated(["_sample", "identity"])
    table = problems.skip(table, again, "photo '{path}' is listed twice")
    reason = "photo '{path}' has no identity, so it is neither trained on nor scored"
    problems.flag(table, table["identity"] == "", reason)
    flag_near_names(table, "identity", problems)
    return table.drop(columns="_sample")


def _from_root(cell: object, root: Path) -> object:
    """So that the table is the same wherever the data lies."""
    return cell.relative_to(root) if isinstance(cell, Path) and cell.is_relative_to(root) else cell


def _with_positions(table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """The user's own columns stay as typed."""
    for key, (limit, *spellings) in POSITION.items():
        name = next((name for name in table if name.lower() in (key, *spellings)), None)
        if name is not None:
            table = table.assign(**{key: as_text(table[name])})
            degrees = numbers(table, key, None, small=True)
            wrong = ~is_missing(table[key]) & ~(degrees.abs() <= limit)
            problems.flag(table, wrong, f"'{{{key}}}' is no {spellings[0]} in decimal degrees")
            table[key] = degrees
    return table


def _with_boxes(table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """The column `bbox` stays only where it is text, as a user typed it."""
    if "bbox" not in table:
        return table.assign(**{BOX: None})
    boxes: list[Box | None] = []
    wrong = []
    for cell in table["bbox"]:
        try:
            boxes.append(Box.parse(cell))
            wrong.append(False)
        except ValueError:
            boxes.append(None)
            wrong.append(True)
    typed = pd.api.types.infer_dtype(table["bbox"]) == "string"
    table = table.assign(
        **{BOX: pd.Series(boxes, table.index, object)}, bbox=as_text(table["bbox"])
    )
    table = problems.skip(
        table, wrong, "the box '{bbox}' of '{path}' is not x, y, width and height"
    )
    if not typed:
        return table.drop(columns="bbox")
    shares = [box is not None and box.relative for box in table[BOX]]
    beyond = sum(max(x + w, y + h) > OVERHANG for x, y, w, h, *_ in table[BOX].loc[shares])
    reason = (
        "the box '{bbox}' of '{path}' is in shares, and many such boxes pass the photo's edge, as"
        " centres or corners would; give the left, the top, the width and the height"
    )
    return problems.skip(table, shares, reason) if beyond > 0.05 * sum(shares) else table
