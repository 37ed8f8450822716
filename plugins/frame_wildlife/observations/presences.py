"""Telling a wild animal or plant, found at a known place, from the other things that a row says."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations.columns import ABSENCE, ROLE, SURVEY
from frame_wildlife.observations.options import ObservationOptions
from frame_wildlife.tables.cells import MISSING, Decimal, as_text, name_key, numbers
from frame_wildlife.tables.problems import SOURCE, Problems, literal

_YES = ("1", "true", "t", "yes", "y")
_NO = ("0", "false", "f", "no", "n")
_FOUND = {
    **dict.fromkeys([*_YES, "present", "presence", "p", "detected", "found", "seen", "x"], 1.0),
    **dict.fromkeys([*_NO, "absent", "absence", "a", "notdetected", "undetected"], 0.0),
    **dict.fromkeys(["notfound", "notseen", "notpresent", "nondetection"], 0.0),
    **dict.fromkeys(["pseudoabsence", "background"], 0.0),
}
_PRESENCE_NAME = re.compile(
    r"(is|was|sp|species|taxon)?(pres(ence|ent)?(abs(ence|ent)?)?|prab|occ|occurr?(ence|ed|s)|pa|pb"
    r"|detect(ed|ion)|observed|found|seen|recorded|occupied|occupancy)(status|flag|bin|binary|01)?"
    r"|response|status|outcome|result|label|target|y"
)
_ABSENCE_NAME = re.compile(r"(is|was|sp|species)?absen(ce|t)(flag)?")
_KINDS_OF_ROW = {"presence", "absence", "pseudoabsence", "background"}
_COUNT_NAMES = (
    *("count", "counts", "abundance", "individualcount", "observationcount", "organismquantity"),
    *("individuals", "nindividuals", "numindividuals", "numberofindividuals", "howmany"),
)
_WITHHELD_NAMES = ("informationwithheld", "datageneralizations")
_HIDDEN = ("obscured", "private")
_KEPT = ("managed", "captive", "cultivated")
_RANKS = ("genus", "subgenus", "tribe", "subfamily", "family", "order", "class", "phylum")
# Columns, the values that rule a row out, the reason, and the word for it in `data.keep`.
_RULES = [
    (("basisofrecord",), ("fossilspecimen", "livingspecimen"), "not seen alive in the wild", ""),
    (("captivecultivated", "captive", "cultivated", "iscaptive"), _YES, "not wild", "captive"),
    (("establishmentmeans", "degreeofestablishment"), _KEPT, "not wild", "captive"),
    (("category",), ("domestic",), "not wild", "captive"),
    (("category",), ("spuh", "slash", "hybrid"), "not known to species", ""),
    (("coordinatesobscured", "obscured"), _YES, "the position is obscured", "obscured"),
    (("geoprivacy", "taxongeoprivacy"), _HIDDEN, "the position is obscured", "obscured"),
]
# GBIF's flags that put a position in doubt, each with the short name that R's rgbif gives it.
_FLAGS = {
    "ZERO_COORDINATE": "zerocd",
    "COORDINATE_INVALID": "cdiv",
    "COORDINATE_OUT_OF_RANGE": "cdout",
    "COUNTRY_COORDINATE_MISMATCH": "cucdmis",
    "COORDINATE_REPROJECTION_FAILED": "cdrepf",
    "COORDINATE_REPROJECTION_SUSPICIOUS": "cdreps",
    "PRESUMED_SWAPPED_COORDINATE": "preswcd",
    "PRESUMED_NEGATED_LATITUDE": "preneglat",
    "PRESUMED_NEGATED_LONGITUDE": "preneglon",
}
_UNCERTAINTY_NAMES = (
    *("coordinateuncertaintyinmeters", "coordinateuncertaintyinmetres", "coordinateuncertainty"),
    *("uncertaintym", "positionalaccuracy", "publicpositionalaccuracy", "accuracym"),
)


def answers_in(column: pd.Series) -> pd.Series | None:
    """1, 0 or NaN for each cell, if nine in ten of those that are filled say yes or no."""
    if pd.api.types.is_numeric_dtype(column):
        found, filled = column.where(column.isin((0, 1))).astype(float), column.notna()
    else:
        words = _words(column)
        found, filled = words.map(_FOUND).astype(float), ~words.isin(MISSING)
    return found if found.notna().sum() >= max(1, 0.9 * filled.sum()) else None


def presence_columns(table: pd.DataFrame, options: ObservationOptions) -> dict[str, pd.Series]:
    """The columns that say whether the species was found, as 1, 0 or NaN."""
    found = {}
    predictors = [*(options.environment or ()), *(options.categorical or ())]
    for name in table:
        if name in (*predictors, "species", "split", SOURCE) and name != "presence":
            continue
        word, inverted = name_key(name), _ABSENCE_NAME.fullmatch(name_key(name))
        telling = inverted or _PRESENCE_NAME.fullmatch(word) or _lists_kinds(table[name])
        if telling and (answers := answers_in(table[name])) is not None:
            found[name] = 1 - answers if inverted else answers
        elif word in (*_COUNT_NAMES, "presence"):  # A count that is not given is no absence.
            found[name] = (numbers(table, name, options.decimal or ".") != 0).astype(float)
    return found


def _lists_kinds(column: pd.Series) -> bool:
    """Whatever its name. "Present" and "absent" alone may as well be said of water or shade."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    return set(map(name_key, column[:50])) <= _KINDS_OF_ROW


def mark_absences(
    table: pd.DataFrame, said: dict[str, pd.Series], wanted: bool, problems: Problems
) -> pd.DataFrame:
    """Give absences their role if they are `wanted`, and leave them out if not."""
    for name, answers in said.items():
        cause = f"{literal(name.lstrip('_'))} is '{{_cell}}'"
        unclear = answers[table.index].isna() & (table[ROLE] != SURVEY)
        # GBIF leaves the status of most presences empty.
        if name_key(name) != "occurrencestatus":
            reason = f"neither a presence nor an absence ({cause})"
            table = _skip(table, name, unclear, reason, problems, filtered=False)
        absent = (answers[table.index] == 0) & (table[ROLE] != SURVEY)
        if wanted:
            table = table.assign(**{ROLE: table[ROLE].mask(absent, ABSENCE)})
        else:
            table = _skip(table, name, absent, f"an absence ({cause})", problems)
    return table


def wild_and_placed(
    table: pd.DataFrame, options: ObservationOptions, decimal: Decimal | None, problems: Problems
) -> pd.DataFrame:
    """Less the rows that say nothing of where a species lives. They are filtered, not damaged."""
    for names, values, what, word in _RULES:
        for name in _named(table, names) if word not in (options.keep or ()) else ():
            advice = f"; data.keep=[{word}] keeps such rows" if word else ""
            reason = f"{what} ({literal(name.lstrip('_'))} is {{_cell}}){advice}"
            table = _skip(table, name, _words(table[name]).isin(values), reason, problems)
    for name in _named(table, _WITHHELD_NAMES) if "obscured" not in (options.keep or ()) else ():
        hidden = _words(table[name]).str.contains("uncertaintyincreased|obscur|coordinates?general")
        reason = "the position is obscured ({_cell}); data.keep=[obscured] keeps such rows"
        table = _skip(table, name, hidden, reason, problems)
    if "flagged" not in (options.keep or ()):
        table = _without_flagged(table, problems)
    for name in _named(table, ("taxonrank",)):
        ranks = _words(table[name])
        nameless = (table["species"] == "") & (ranks != "") if "species" in table else False
        reason = "no species: known only to the rank {_cell}"
        table = _skip(table, name, ranks.isin(_RANKS) | nameless, reason, problems)
    for name in _named(table, _UNCERTAINTY_NAMES):
        limit = options.max_uncertainty_m
        reason = f"the position is uncertain by {{_cell}} m, above data.max_uncertainty_m={limit:g}"
        table = _skip(table, name, numbers(table, name, decimal) > limit, reason, problems)
    return table


def _without_flagged(table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    advice = "data.keep=[flagged] keeps such rows"
    for name in _named(table, ("issue", "issues")):
        cells = as_text(table[name])
        listed = {cell: set(re.findall(r"\w+", cell.upper())) for cell in cells.unique()}
        for flag, short in _FLAGS.items():
            flagged = table.index.isin(
                cells.index[cells.isin([c for c in listed if listed[c] & {flag, short.upper()}])]
            )
            table = problems.skip(table, flagged, f"GBIF flags it: {flag}; {advice}", filtered=True)
    for name in _named(table, ("hasgeospatialissue", "hasgeospatialissues")):
        reason = f"GBIF flags it: a geospatial issue; {advice}"
        table = _skip(table, name, _words(table[name]).isin(_YES), reason, problems)
    return table


def tell_loose_positions(table: pd.DataFrame, reach: float, decimal: Decimal | None) -> None:
    metres = [numbers(table, name, decimal) for name in _named(table, _UNCERTAINTY_NAMES)]
    if metres and (loose := (pd.concat(metres, axis=1) > reach).any(axis=1).sum()):
        frame.note(
            f"{loose:,} positions are uncertain by more than the {reach:.3g} m that a patch"
            " reaches; data.max_uncertainty_m leaves such rows out."
        )


def _named(table: pd.DataFrame, keys: tuple[str, ...]) -> Iterator[str]:
    return (name for name in list(table) if name_key(name) in keys)


def _words(column: pd.Series) -> pd.Series:
    def word(text: str) -> str:
        return text[0] if text in ("0.0", "1.0", "0,0", "1,0") else name_key(text)

    codes, cells = pd.factorize(column)
    return pd.Series(
        np.array([*map(word, as_text(pd.Series(cells))), ""], object)[codes], column.index
    )


def _skip(
    table: pd.DataFrame,
    name: str,
    where: pd.Series,
    reason: str,
    problems: Problems,
    filtered: bool = True,
) -> pd.DataFrame:
    if not where.any():
        return table
    cells = as_text(table[name][where])
    return problems.skip(table.assign(_cell=cells), where, reason, filtered).drop(columns="_cell")
