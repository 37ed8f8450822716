"""A reader's plain table as the others expect it, with each row's id and species."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations.columns import (
    ABSENCE,
    BACKGROUND,
    PRESENCE,
    ROLE,
    SURVEY,
    TEXT_COLUMNS,
)
from frame_wildlife.observations.options import ObservationOptions
from frame_wildlife.observations.positions import with_positions
from frame_wildlife.observations.presences import mark_absences, presence_columns, wild_and_placed
from frame_wildlife.observations.surveys import as_presences, binomial_columns, with_answers
from frame_wildlife.tables.cells import (
    as_text,
    dates,
    flag_near_names,
    is_missing,
    label_names,
    numbers,
)
from frame_wildlife.tables.problems import ROW, SOURCE, Problems
from frame_wildlife.tables.reader import TableReader


def usable_rows(
    table: pd.DataFrame,
    options: ObservationOptions,
    purpose: frame.Purpose,
    labels: list[str],
    absences: bool,
    reader: TableReader,
    problems: Problems,
) -> tuple[pd.DataFrame, list[str]]:
    """The rows, each with its `ROLE`, and the columns that say whether the species was found.

    `labels` are those of a trained run. Without `absences`, only presences are kept.
    """
    table = with_ids(tidy(table, options.path), purpose, problems)
    said = presence_columns(table, options)
    if purpose == "predict":
        table = table.assign(**{ROLE: PRESENCE})
    else:
        patterns = options.species_columns
        if not (patterns or labels or said) and (patterns := binomial_columns(table)):
            frame.note(
                f"Read as species, with 1 for present and 0 for absent: {', '.join(patterns[:10])}"
                f"{' and others' * (len(patterns) > 10)}; data.species_columns chooses them."
            )
        table = with_answers(table, labels, patterns, reader.decimal, problems)
        if "species" not in table and len(table) and not (table[ROLE] == SURVEY).any():
            table["species"] = _only_species(table, options, labels, absences, list(said))
        table = mark_absences(table, said, absences, problems)
        table = wild_and_placed(table, options, reader.decimal, problems)
        table = table if absences else as_presences(table, problems)
    table = with_positions(table, options.crs, reader.decimal, problems)
    table = with_species(table, purpose, options.unlabelled, problems)
    if "date" in table:
        table["date"] = dates(table, options.date_order, problems)
    return mark_background(table) if absences and purpose != "predict" else table, list(said)


def _only_species(
    table: pd.DataFrame,
    options: ObservationOptions,
    labels: list[str],
    absences: bool,
    said: list[str],
) -> str:
    """A table of one species' presences and absences often has no column for its name."""
    source = table[SOURCE].iat[0]
    names = [name for name in table if name[:1] != "_" and name != "observation_id"]
    settled = (*said, *TEXT_COLUMNS, *(options.environment or ()), *(options.categorical or ()))
    unsettled = [name for name in names if name not in settled]
    binary = [name for name in unsettled if set(table[name].dropna().unique()) == {0, 1}]
    # Text that repeats and varies, or a column about taxa, may be the species under another name.
    perhaps = [
        name
        for name in unsettled
        if 1 < table[name].nunique() <= len(table) / 2
        and (re.search(r"(?i)^spp?\b|spec|tax", name) or not numbers(table, name, ".").count())
    ]
    if absences and len(labels) <= 1 and (said or not binary) and not perhaps:
        name = labels[0] if labels else Path(source).stem
        frame.note(f"{source} has no column of species, so all its rows are of '{name}'.")
        return name
    wide = "; for a column to each species, " + (
        f"name those as the run does, such as {labels[0]}"
        if labels
        else f"list those with data.species_columns=[{','.join(binary[:3])}]"
    )
    alone = "; for one species alone, add a column with its name" if absences else ""
    raise frame.FrameError(
        f"{source}: no column 'species' among {', '.join(names)}; rename yours, or name it with"
        f" data.columns.species=NAME{wide if binary else ''}{alone}"
    )


def tidy(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Every column is numbers or text, and every row knows where it came from."""
    table = table.rename(columns=str)
    if SOURCE not in table or not table.index.is_unique:
        table = table.reset_index(drop=True)
    if SOURCE not in table:
        table = table.assign(**{SOURCE: path.name, ROW: np.arange(len(table)) + 1})
    for name in table:
        column = table[name] = table[name].infer_objects()
        if name not in TEXT_COLUMNS and pd.api.types.is_any_real_numeric_dtype(column):
            if not isinstance(column.dtype, np.dtype):
                table[name] = column.to_numpy(float, na_value=np.nan)
        elif not pd.api.types.is_string_dtype(column) or column.isna().any():
            table[name] = as_text(column).str.strip()
    return table


def with_ids(table: pd.DataFrame, purpose: frame.Purpose, problems: Problems) -> pd.DataFrame:
    if "observation_id" not in table:
        return table.assign(observation_id=(table.index + 1).astype(str))
    table["observation_id"] = table["observation_id"].mask(
        table["observation_id"] == "", lambda ids: "row " + table[ROW][ids == ""].astype(str)
    )
    again = table["observation_id"].duplicated()
    if again.any() and purpose != "predict":
        own = [name for name in table if name not in (SOURCE, ROW)]
        reason = "observation {observation_id} is listed twice"
        table = problems.skip(table, table.duplicated(own), reason)
        again = table["observation_id"].duplicated()
    problems.flag(table, again, "an earlier row has the id {observation_id} too")
    return table


def with_species(
    table: pd.DataFrame, purpose: frame.Purpose, unlabelled: bool, problems: Problems
) -> pd.DataFrame:
    names = label_names(table.get("species", pd.Series("", table.index)))
    table = table.assign(species=names.mask(is_missing(names), ""))
    if purpose == "predict":
        return table
    flag_near_names(table[["species", SOURCE, ROW]], "species", problems)
    nameless = (table["species"] == "") & (table[ROLE] == PRESENCE)
    return table if unlabelled else problems.skip(table, nameless, "no species")


def mark_background(table: pd.DataFrame) -> pd.DataFrame:
    """Absences of no species that is ever found are points for all, as in Maxent's own tables."""
    named = table["species"].str.lower().isin(["background", "bg"])
    nameless = (table[ROLE] == ABSENCE) & table["species"].str.fullmatch(r"(?i)|pseudo[\w -]*")
    points = named | nameless
    return table.assign(
        species=table["species"].mask(points, ""), **{ROLE: table[ROLE].mask(points, BACKGROUND)}
    )
