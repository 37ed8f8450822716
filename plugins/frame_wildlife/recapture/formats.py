"""Captures as the text files that Program MARK and R's secr read."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from importlib.resources import files

import frame
from frame_wildlife.recapture.distances import in_metres
from frame_wildlife.recapture.effort import Effort, Trap
from frame_wildlife.recapture.histories import Captures, worked
from frame_wildlife.recapture.occasions import Occasion

MARK_START = "/* Capture histories from frame"
SECR_STARTS = {
    "captures.txt": "# Captures for secr, from frame",
    "traps.txt": "# Traps for secr, from frame",
    "effort.txt": "# Effort for secr, from frame",
    "density.R": "# Density by secr, from frame",
}


def mark_text(captures: Captures) -> str:
    """An encounter histories file, with one group: `/*name*/ 0110 1;`."""
    table = captures.table()
    names = _tokens(table["identity"], "_", captures.notes)
    lines = [f"{MARK_START}: {len(captures.occasions)} occasions, 1 group */"]
    for number, each in enumerate(captures.occasions, 1):
        lines.append(f"/* occasion {number}: {_token(each.name, '_')} */")
    for name, history in zip(table["identity"], table["ch"], strict=True):
        lines.append(f"/*{names[name]}*/ {history} 1;")
    return "\n".join([*lines, ""])


def secr_texts(captures: Captures, effort: Effort) -> tuple[Captures, dict[str, str]]:
    """The captures at stations, and the files of one session of "proximity" detectors."""
    notes, occasions = captures.notes, captures.occasions
    traps = _on_the_plan(effort, occasions, notes)
    days = {name: _effort(trap, occasions, notes) for name, trap in traps.items()}
    caught, placed, unplaced = set(), [], []
    for each, occasion in captures.seen:
        if (station := effort.station_of(each) or "") not in traps:
            unplaced.append(f"{each.path} of '{station}'" if station else each.path)
        elif not days[station][occasion]:
            raise frame.FrameError(
                f"'{station}' is unused on occasion {occasion + 1}, but took {each.path} then;"
                " correct its usage"
            )
        else:
            caught.add((str(each.identity), occasion + 1, station))
            placed.append((each, occasion))
    if not caught:
        found = sorted(effort.traps.keys() - traps.keys())
        raise frame.FrameError(
            "no photo can be placed at a trap; list the stations with their positions"
            + (f", under the names that the photos have: {_some(found)}" if found else "")
        )
    if unplaced:
        notes.append(
            f"Left out {len(unplaced):,} photos at no station with a position, such as"
            f" {unplaced[0]}."
        )

    animals = _tokens(sorted({name for name, _, _ in caught}), "_", notes)
    detectors = _tokens(traps, "", notes)  # secr bars "_" from a trap's name.
    positions = [trap.station.position for trap in traps.values() if trap.station.position]
    system, places = in_metres(positions)
    lines = {
        "captures.txt": [
            "# read.capthist(captfile, trapfile, detector = 'proximity', noccasions ="
            f" {len(occasions)})",
            "# Session ID Occasion Detector",
            *(f"1 {animals[name]} {at} {detectors[trap]}" for name, at, trap in sorted(caught)),
        ],
        "traps.txt": [
            f"# Detector x y (metres, {system}), and its use on each occasion",
            *(
                f"{detectors[name]} {x:.1f} {y:.1f} {''.join('01'[d > 0] for d in days[name])}"
                for name, (x, y) in zip(traps, places, strict=True)
            ),
        ],
        "effort.txt": [
            f"# Occasions: {' '.join(_token(each.name, '') for each in occasions)}",
            "# Detector, and the days that it worked on each occasion",
            *(f"{detectors[name]} {' '.join(f'{d:.4g}' for d in days[name])}" for name in traps),
        ],
    }
    texts = {name: "\n".join([SECR_STARTS[name], *own, ""]) for name, own in lines.items()}
    texts["density.R"] = (files(__package__) / "density.R").read_text("ascii")
    return captures._replace(seen=placed), texts


def _on_the_plan(
    effort: Effort, occasions: Sequence[Occasion], notes: list[str]
) -> dict[str, Trap]:
    """The stations that have a position. Where the user lists positions, only those count."""
    listed = {each.name for each in effort.fieldwork.stations if each.position}
    traps = {
        name: trap
        for name, trap in effort.traps.items()
        if trap.station.position
        if not listed or name in listed
    }
    if not listed:
        notes.append(
            "The traps are the places that have a photo. Density is too high without those that"
            " saw nothing, so list them all."
        )
    if (undated := [name for name, trap in traps.items() if not trap.dated_by]) and not any(
        trap.station.usage for trap in traps.values()
    ):
        notes.append(
            f"{len(undated):,} stations have no dates, and are taken to have worked on all"
            f" {len(occasions):,} occasions: {_some(undated)}."
        )
    return traps


def _effort(trap: Trap, occasions: Sequence[Occasion], notes: list[str]) -> list[float]:
    usage = trap.station.usage
    if len(usage) == len(occasions):
        return list(usage)
    if len(set(usage)) > 1 or 0 in usage:
        raise frame.FrameError(
            f"the usage of '{trap.station.name}' is for {len(usage):,} occasions, and there are"
            f" {len(occasions):,}; say which dates they are, with --from and --to"
        )
    said = f"The usage is for {len(usage):,} occasions, and no dates; give --from and --to."
    if usage and said not in notes:
        notes.append(said)
    return [worked(trap, each) for each in occasions]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _tokens(names: Iterable[str], also: str, notes: list[str]) -> dict[str, str]:
    """A distinct word of plain ASCII for each name. One that is plain already stays as it is."""
    tokens: dict[str, str] = {}
    taken = {"NA", "NONE"}  # R's missing value, and secr's "no animal".
    for name in sorted(names, key=lambda name: _token(name, also) != name):
        token, copy = _token(name, also), 1
        while token in taken:
            token = f"{_token(name, also)}.{(copy := copy + 1)}"
        taken.add(tokens.setdefault(name, token))
    if respelt := [f"'{name}' as {token}" for name, token in tokens.items() if name != token]:
        notes.append(f"Names must be plain words there, so this writes {', '.join(respelt)}.")
    return tokens


def _token(name: str, also: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(rf"[^A-Za-z0-9.{also}-]+", "-", letters) or "x"
