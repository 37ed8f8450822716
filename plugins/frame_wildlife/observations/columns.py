"""The columns that mean something in a table of observations, and the kinds of row."""

import pandas as pd

from frame_wildlife.tables.reader import Schema

POSITION = ["latitude", "longitude"]
TEXT_COLUMNS = ("observation_id", "species", "split", "date")

OBSERVATION_COLUMNS: Schema = {
    "latitude": ("lat", "decimalLatitude", "dd lat"),
    "longitude": ("lon", "lng", "long", "decimalLongitude", "dd long", "dd lon"),
    "species": ("scientific_name", "species_id", "spid"),
    "split": ("subset",),
    **dict.fromkeys(["observation_id", "date", "group", "presence"], ()),
}

ROLE = "_role"
"""What a row says: one of the four below."""
PRESENCE = "presence"
ABSENCE = "absence"
SURVEY = "survey"  # A site, with 1, 0 or NaN in a column ANSWER + NAME for each species.
BACKGROUND = "background"
ANSWER = "_answer:"


def set_own(table: pd.DataFrame, name: str, values: object) -> None:
    """Add a column, and keep any of the user's that has its name."""
    if name in table:
        table[f"{name}_as_given"] = table[name]
    table[name] = values
