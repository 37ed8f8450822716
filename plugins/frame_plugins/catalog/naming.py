"""Changing names by hand: confirming a file of decisions, renaming and merging."""

from collections.abc import Container
from pathlib import Path

import frame
from frame_plugins.catalog.store import Catalog, open_catalog
from frame_plugins.datasets.photos.base import UNLABELLED
from frame_plugins.datasets.problems import ROW
from frame_plugins.datasets.tables.reader import TableReader

DECISION_COLUMNS = {"path": (), "identity": (), "photo": ()}
SHOWN = 20


def confirm(file: Path, decisions: Path) -> str:
    table = TableReader().read(decisions, DECISION_COLUMNS, required=["path", "identity"])
    decided = table[table["identity"] != ""]
    with open_catalog(file) as catalog, catalog.transaction():
        before = catalog.identities()
        names: dict[str, str | None] = {}
        faults = []
        for row in decided.to_dict("records"):
            try:
                photo = _photo_meant(catalog, before, row["path"], row.get("photo", ""))
                name = None if row["identity"].lower() in UNLABELLED else row["identity"]
                if names.setdefault(photo, name) != name:
                    raise frame.FrameError(
                        f"an earlier row names this photo '{names[photo] or 'unknown'}'; keep one"
                    )
            except frame.FrameError as error:
                faults.append(f"{decisions}, row {row[ROW]}: {error}")
        if faults:
            total = f"Nothing was changed, as {len(faults):,} rows are at fault."
            raise frame.FrameError("\n".join([*faults[:SHOWN], total]))
        changed = catalog.name(names, f"confirm {decisions}")
        census = catalog.census()

    if undecided := len(table) - len(decided):
        frame.note(f"{undecided:,} rows have no identity, and stay undecided.")
    if renamed := sum(before[photo] not in (None, name) for photo, name in names.items()):
        frame.note(f"{renamed:,} photos had another name before; `frame undo` gives it back.")
    if new := sorted({name for name in names.values() if name} - set(before.values())):
        frame.note(f"{len(new):,} new individuals: {', '.join(new)}")
    return f"Confirmed {changed:,} photos; {len(names) - changed:,} were so already. {census}"


def rename(file: Path, old: str, new: str) -> str:
    new = new.strip()
    if new.lower() in UNLABELLED:
        raise frame.FrameError(f"'{new}' means a photo with no name; choose another")
    with open_catalog(file) as catalog, catalog.transaction():
        photos = _photos_of(catalog, old)
        if new in catalog.identities().values():
            raise frame.FrameError(
                f"{file} already has an individual '{new}'; if they are one, use `frame merge`"
            )
        catalog.name(dict.fromkeys(photos, new), f"rename {old} {new}")
    return f"Renamed '{old}' to '{new}' on {len(photos):,} photos."


def merge(file: Path, duplicate: str, kept: str) -> str:
    if duplicate == kept:
        raise frame.FrameError(f"both names are '{kept}'; name two individuals")
    with open_catalog(file) as catalog, catalog.transaction():
        photos = _photos_of(catalog, duplicate) + _photos_of(catalog, kept)
        catalog.name(dict.fromkeys(photos, kept), f"merge {duplicate} {kept}")
    return f"Merged '{duplicate}' into '{kept}', which has {len(photos):,} photos."


def _photos_of(catalog: Catalog, identity: str) -> list[str]:
    names = {photo: name for photo, name in catalog.identities().items() if name}
    photos = [photo for photo, name in names.items() if name == identity]
    if not photos:
        advice = frame.suggest(identity, set(names.values()))
        raise frame.FrameError(f"{catalog.file} has no individual '{identity}'; {advice}")
    return photos


def _photo_meant(catalog: Catalog, held: Container[str], path: str, photo: str) -> str:
    found = [photo] if photo else catalog.photos_at(path)
    if len(found) > 1:
        raise frame.FrameError(
            f"{len(found)} photos or boxes have had the path '{path}'; say which with the column"
            " `photo` from matches.csv"
        )
    if not found or found[0] not in held:
        raise frame.FrameError(
            f"{catalog.file} has not seen the photo '{path}'; write its path as in matches.csv,"
            " or run `frame identify` on it first"
        )
    return found[0]
