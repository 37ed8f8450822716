"""Predictions at points, as a CSV file."""

from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd

import frame
from frame_wildlife.observations.submission import submission_table

SUBMISSION_HEADER = rb"(Id,Predicted|surveyId,predictions)\r?\n"
SCORE_COLUMNS = {"rank", "probability"}
OUTSIDE = "outside_training_range"


def write_predictions(
    run: frame.Run | str | Path,
    data: str | Path,
    *,
    out: str | Path,
    overrides: frame.Overrides = (),
    top: int | None = None,
    submission: bool = False,
    overwrite: bool = False,
    plugins: frame.Plugins = (),
) -> pd.DataFrame:
    """Write and give `Run.predict`'s table, or a GeoLifeCLEF `submission`."""
    run = run if isinstance(run, frame.Run) else frame.load(run, plugins=plugins)
    data, out = Path(data), Path(out)
    ours = SUBMISSION_HEADER if submission else partial(_is_predictions, run, data, overrides)
    inputs = chain([data], run.input_files(data, overrides))
    frame.check_output(out, ours, inputs=inputs, overwrite=overwrite)
    if submission:
        dataset = run.open(data, overrides)
        table, remarks = submission_table(run, dataset, data, top)
    else:
        table = run.predict(data, overrides, top)
        remarks = table[table["rank"] == 1]
    frame.write_table(table, out)
    if OUTSIDE in remarks and len(outside := remarks[OUTSIDE][remarks[OUTSIDE] != ""]):
        counts = outside.str.split("; ").explode().value_counts()
        frame.note(
            f"{len(outside):,} of {len(remarks):,} lie outside the training range, where the"
            f" model extrapolates: {', '.join(f'{n:,} in {v}' for v, n in counts.items())}."
            + ("" if submission else f" The column {OUTSIDE} marks them.")
        )
    return table


def _is_predictions(run: frame.Run, data: Path, overrides: frame.Overrides, file: Path) -> bool:
    """A table to which the user has added a column is theirs."""
    with file.open(encoding="utf-8", errors="replace") as lines:
        header = set(lines.readline(2**16).rstrip().split(","))
    if not header > SCORE_COLUMNS:
        return False
    if others := header - SCORE_COLUMNS - {"observation_id", "species", "spread", OUTSIDE}:
        dataset = run.open(data, overrides)
        others -= {*dataset.names(), dataset.label_column, *dataset.remarks()}
    return not others
