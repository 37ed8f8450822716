"""Captures as the text files that Program MARK and R's secr read."""

import re
import unicodedata
from collections.abc import Iterable

import frame
from frame_wildlife.recapture.histories import Captures
from frame_wildlife.recapture.traps import in_metres, nearest_trap, read_traps, traps_seen
from frame_wildlife.tables.cells import plain_name
from frame_wildlife.tables.user_tables import UserTable

MARK_START = "/* Capture histories from frame"
CAPTURES_START = "# Captures for secr, from frame"
TRAPS_START = "# Traps for secr, from frame"
LISTED_METRES = 200
"""A photo whose camera is not listed goes to the nearest trap within this distance."""


def mark_text(captures: Captures) -> str:
    """An encounter histories file, with one group: `/*name*/ 0110 1;`."""
    table = captures.table()
    names = _tokens(table["identity"], "_")
    lines = [f"{MARK_START}: {len(captures.occasions)} occasions, 1 group */"]
    for number, each in enumerate(captures.occasions, 1):
        lines.append(f"/* occasion {number}: {_token(each.name, '_')} */")
    for name, history in zip(table["identity"], table["ch"], strict=True):
        lines.append(f"/*{names[name]}*/ {history} 1;")
    return "\n".join([*lines, ""])


def secr_texts(captures: Captures, listed: UserTable | None) -> tuple[Captures, list[str]]:
    """The captures at traps, and the two files of one session of "proximity" detectors."""
    sightings = [each for each, _ in captures.seen]
    traps, in_degrees = (traps_seen(sightings), True) if listed is None else read_traps(listed)
    if listed is None:
        frame.note(
            "The traps are the places that have a named photo, taken to have worked throughout."
            " Density is too high without those that saw nothing: list them all with --traps."
        )
    by_name = {} if listed is None else {trap.name.casefold(): trap for trap in traps}
    caught, placed, unplaced = set(), [], []
    for each, occasion in captures.seen:
        trap = by_name.get(plain_name(each.facts.get("camera", "")).casefold())
        if not (trap := trap or nearest_trap(each, traps if in_degrees else [], LISTED_METRES)):
            unplaced.append(each.path)
        elif not trap.worked(captures.occasions[occasion]):
            raise frame.FrameError(
                f"--traps: '{trap.name}' was not working in {captures.occasions[occasion].name},"
                f" but took {each.path} then; correct its start or end"
            )
        else:
            caught.add((str(each.identity), occasion + 1, trap.name))
            placed.append((each, occasion))
    if not caught:
        raise frame.FrameError(
            "no photo can be placed at a trap; give photos a position, or a `camera` that --traps"
            " lists with its own"
        )
    if unplaced:
        frame.note(f"Left out {len(unplaced):,} photos at no trap, such as {unplaced[0]}.")

    animals = _tokens(sorted({name for name, _, _ in caught}), "_")
    detectors = _tokens([trap.name for trap in traps], "")  # secr bars "_" from a trap's name.
    count = len(captures.occasions)
    capture_lines = [
        CAPTURES_START,
        f"# read.capthist(captfile, trapfile, detector = 'proximity', noccasions = {count})",
        "# Session ID Occasion Detector",
        *(f"1 {animals[name]} {at} {detectors[trap]}" for name, at, trap in sorted(caught)),
    ]
    places = [trap.position for trap in traps]
    system, places = in_metres(places) if in_degrees else ("as given", places)
    trap_lines = [TRAPS_START, f"# Detector x y (metres, {system}), and its use on each occasion"]
    for trap, (y, x) in zip(traps, places, strict=True):
        usage = "".join(str(int(trap.worked(each))) for each in captures.occasions)
        trap_lines.append(f"{detectors[trap.name]} {x:.1f} {y:.1f} {usage}")
    return captures._replace(seen=placed), [
        "\n".join([*lines, ""]) for lines in (capture_lines, trap_lines)
    ]


def _tokens(names: Iterable[str], also: str) -> dict[str, str]:
    """A distinct word of plain ASCII for each name. One that is plain already stays as it is."""
    tokens: dict[str, str] = {}
    taken = {"NA", "NONE"}  # R's missing value, and secr's "no animal".
    for name in sorted(names, key=lambda name: _token(name, also) != name):
        token, copy = _token(name, also), 1
        while token in taken:
            token = f"{_token(name, also)}.{(copy := copy + 1)}"
        taken.add(tokens.setdefault(name, token))
    if respelt := [f"'{name}' as {token}" for name, token in tokens.items() if name != token]:
        frame.note(f"Names must be plain words there, so this writes {', '.join(respelt)}.")
    return tokens


def _token(name: str, also: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(rf"[^A-Za-z0-9.{also}-]+", "-", letters) or "x"
