"""Each observation's id, position and species, less the rows that have none to use."""

import pandas as pd

import frame
from frame_plugins.datasets.observations.context import POSITION
from frame_plugins.datasets.problems import ROW, SOURCE, Problems
from frame_plugins.datasets.tables.cells import (
    Decimal,
    flag_near_names,
    is_missing,
    label_names,
    numbers,
)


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


def with_positions(
    table: pd.DataFrame, decimal: Decimal | None, problems: Problems
) -> pd.DataFrame:
    skip = problems.skip
    absent = is_missing(table["latitude"]) | is_missing(table["longitude"])
    table = skip(table, absent, "no position")
    degrees = {name: numbers(table, name, decimal, small=True) for name in POSITION}
    wrong = degrees["latitude"].isna() | degrees["longitude"].isna()
    table = skip(table, wrong, "'{latitude}', '{longitude}' is no position in decimal degrees")
    table = table.assign(**{name: values[~wrong] for name, values in degrees.items()})
    north, east = table["latitude"].abs(), table["longitude"].abs()
    swapped = (north > 90) & (north <= 180) & (east <= 90)
    table = skip(table, swapped, "latitude {latitude} and longitude {longitude} look swapped")
    impossible = ((north > 90) | (east > 180))[~swapped]
    reason = "latitude {latitude}, longitude {longitude} is impossible; give WGS 84 degrees"
    table = skip(table, impossible, reason)
    nowhere = (table["latitude"] == 0) & (table["longitude"] == 0)
    return skip(table, nowhere, "the position 0, 0 stands for an unknown one")


def with_species(
    table: pd.DataFrame, purpose: frame.Purpose, unlabelled: bool, problems: Problems
) -> pd.DataFrame:
    names = label_names(table.get("species", pd.Series("", table.index)))
    table = table.assign(species=names.mask(is_missing(names), ""))
    if purpose == "predict":
        return table
    flag_near_names(table[["species", SOURCE, ROW]], "species", problems)
    return table if unlabelled else problems.skip(table, table["species"] == "", "no species")
