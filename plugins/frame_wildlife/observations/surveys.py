"""Tables with a row for each site, and a column of 0 and 1 for each species."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations.columns import (
    ANSWER,
    OBSERVATION_COLUMNS,
    PRESENCE,
    ROLE,
    SURVEY,
)
from frame_wildlife.observations.presences import answers_in
from frame_wildlife.tables.cells import Decimal, is_missing, name_key, numbers
from frame_wildlife.tables.problems import Problems, literal

_BINOMIAL = re.compile(r"[A-Z][a-z]{2,}(?:[A-Z]|[ ._][A-Za-z])[a-z]{2,}(?:[ ._]?[A-Za-z][a-z]+)?")
_OF_A_PLACE = re.compile(
    r"(?i)forest|wood|water|wetland|grass|crop|urban|road|river|coast|protect|area|cover|land|soil"
    r"|zone|park|burn|fire|habitat|site|plot|survey|presen|absen|(?<![a-z])(has|near)(?![a-z])"
)


def binomial_columns(table: pd.DataFrame) -> list[str]:
    """In a table with no column of species, those of 0 and 1, if each is named as a species is."""
    if "species" in table:
        return []
    own = (name for name in table if name not in OBSERVATION_COLUMNS and name[:1] != "_")
    binary = [name for name in own if set(table[name].dropna().unique()) in ({0, 1}, {0}, {1})]
    named = [name for name in binary if _BINOMIAL.fullmatch(name)]
    doubtful = [name for name in binary if name not in named or _OF_A_PLACE.search(name)]
    # Many species have such words in their names, and a few of those do not put the rest in doubt.
    return named if named == binary and len(doubtful) <= len(binary) // 4 else []


def with_answers(
    table: pd.DataFrame,
    known: Collection[str],
    patterns: list[str] | None,
    decimal: Decimal | None,
    problems: Problems,
) -> pd.DataFrame:
    """Give each row its role, and the species' columns their private names.

    A species' column is one that `patterns` match, or that is named as a `known` species or one of
    the table's is, in any spelling: R writes `Pinus.pinea`.
    """
    named = table["species"] != "" if "species" in table else pd.Series(False, table.index)
    species = {
        name_key(name): name for name in (*table.get("species", named)[named].unique(), *known)
    }
    free = [name for name in table if name not in OBSERVATION_COLUMNS and name[:1] != "_"]
    chosen = {name: species[name_key(name)] for name in free if name_key(name) in species}
    chosen |= {name: name for name in free if name in known}
    for pattern in patterns or ():
        matches = [name for name in free if fnmatchcase(name.lower(), pattern.lower())]
        if not matches and not known:
            raise frame.FrameError(f"data.species_columns: {frame.suggest(pattern, free)}")
        chosen |= {name: chosen.get(name, name) for name in matches}
    answers = {}
    for name, label in chosen.items():
        found = answers_in(table[name])
        if found is None or pd.api.types.is_numeric_dtype(table[name]):
            amounts = numbers(table, name, decimal or ".")  # Counts, or cover.
            found = np.sign(amounts.where(amounts >= 0))
        unclear = found.isna() & ~is_missing(table[name]) & ~named
        if unclear.any():
            reason = f"{literal(name)} '{{_cell}}' is neither 0 nor 1, and counts as not surveyed"
            problems.flag(table.assign(_cell=table[name]), unclear, reason)
        answers[ANSWER + label] = found.mask(named).astype(np.float32)
    surveyed = pd.DataFrame(answers, table.index).notna().any(axis=1)
    roles = pd.Series(np.where(surveyed, SURVEY, PRESENCE), table.index, dtype=object, name=ROLE)
    if not chosen:
        return table.assign(**{ROLE: roles})
    if not surveyed.any():
        frame.note(f"Kept out of the context, as named after a species: {', '.join(chosen)}.")
    return pd.concat([table.drop(columns=list(chosen)), pd.DataFrame(answers), roles], axis=1)


def answers_of(table: pd.DataFrame) -> pd.DataFrame:
    """1, 0 or NaN, with a column for each species that was surveyed."""
    names = [name for name in table if name.startswith(ANSWER)]
    return table[names].rename(columns=lambda name: name.removeprefix(ANSWER))


def as_presences(table: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """A row for each species that a survey found, for a model that tells species apart."""
    sites = table[ROLE] == SURVEY
    if not sites.any():
        return table
    empty = sites & ~(answers_of(table) == 1).any(axis=1)
    table = problems.skip(table, empty, "a site where no species was found", filtered=True)
    answers = answers_of(table)
    rows, columns = np.nonzero(answers.to_numpy() == 1)
    found = table.iloc[rows].assign(species=answers.columns[columns], **{ROLE: PRESENCE})
    return pd.concat([table[table[ROLE] != SURVEY], found], ignore_index=True)


def species_found(table: pd.DataFrame, rows: np.ndarray | slice = slice(None)) -> list[str]:
    surveyed = (answers_of(table)[rows] == 1).any()
    recorded = table["species"].where(table[ROLE] == PRESENCE, "")[rows].unique()
    return sorted({*recorded, *surveyed.index[surveyed]} - {""})


def tell_unknown_species(table: pd.DataFrame, labels: list[str], variables: list[str]) -> None:
    """Those that are scored and were not trained on, by their rows or by their columns."""
    scored, sites = ~table["split"].isin(["train", ""]), table[table[ROLE] == SURVEY]
    unknown = {*table["species"][scored].unique(), *answers_of(table)} - {*labels, ""}
    for name in sites if len(sites) else ():
        is_plain = name[:1] != "_" and name not in (*OBSERVATION_COLUMNS, "fold", *variables)
        if is_plain and set(sites[name].dropna().unique()) == {0, 1}:
            unknown.add(name)
    if names := sorted(unknown):
        more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
        frame.note(f"Not scored, as no species that was trained on: {', '.join(names[:10])}{more}.")
