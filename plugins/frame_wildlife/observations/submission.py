"""Predictions in the form that the GeoLifeCLEF contests take."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import frame
from frame_wildlife.tables.reader import TableReader

TOP = 30
ID_MAPPING = "test_observation_ids_mapping.csv"


def submission_table(
    run: frame.Run, dataset: frame.Dataset, path: Path, top: int | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The contest's two columns, and the dataset's remarks on the same rows.

    Of a whole download, only the test observations are predicted. They get the `top` species, or
    with None those that the model has `chosen`, or else the first 30.
    """
    labels = _species_ids(run)
    ids = dataset.table[dataset.id_column]
    files = [path] if path.is_file() else [*path.glob("*"), *path.glob("observations/*")]
    tests = sorted(file for file in files if file.match("observations_*_test.csv"))
    wanted = pd.concat([_read(f, "observation_id") for f in tests]).iloc[:, 0] if tests else ids
    rows = np.flatnonzero(ids.isin(wanted))
    contest_ids = _contest_ids(ids.iloc[rows], tests[0].resolve().parents[1] if tests else None)

    predicted: dict[int, str] = {}
    size = run.recipe["train"]["eval_batch"]
    for outputs, batch in frame.infer(
        run.model, dataset, rows, batch_size=size, registry=run.registry
    ):
        answers = (" ".join(each) for each in _answers(outputs, labels, top))
        predicted.update(zip(batch["index"].tolist(), answers, strict=True))
    done = list(predicted)
    if not done:
        raise frame.FrameError(f"{path} has no usable test observation")
    if len(absent := wanted[~wanted.isin(ids.iloc[done])]):
        frame.note(
            f"The submission lacks {len(absent):,} of {len(wanted):,} observations, such as"
            f" {absent.iat[0]}, which were skipped. The contest needs them all."
        )
    rows_written = zip(contest_ids.loc[ids.index[done]], predicted.values(), strict=True)
    columns = getattr(dataset, "submission_columns", ["Id", "Predicted"])
    return pd.DataFrame(rows_written, columns=columns), dataset.remarks().iloc[done]


def _answers(outputs: frame.Batch, labels: np.ndarray, top: int | None) -> list[Iterable[str]]:
    """A ranking comes best first. The contests want a set in the order of its numbers."""
    scores = outputs["probability" if "probability" in outputs else "logits"]
    best = list(labels[scores.topk(min(top or TOP, len(labels))).indices.numpy()])
    if "chosen" not in outputs:
        return best
    sets = best if top else [labels[own] for own in outputs["chosen"].numpy() > 0]
    return [sorted(each, key=int) for each in sets]


def _species_ids(run: frame.Run) -> np.ndarray:
    labels = run.facts.get("labels", [])
    names = [label for label in labels if not str(label).isdecimal()]
    if names or "context_columns" not in run.facts:
        found = f"names such as '{names[0]}'" if names else "no species"
        raise frame.FrameError(
            f"a submission lists species by number, and {run.folder} has {found};"
            " train on the GeoLifeCLEF download"
        )
    return np.array(labels, dtype=str)


def _contest_ids(ids: pd.Series, download: Path | None) -> pd.Series:
    """The 2021 contest knows some test observations under other ids than its own tables do."""
    if download is None or not (file := download / ID_MAPPING).exists():
        return ids
    mapping = _read(file, "observation_id", "Id").drop_duplicates().set_index("observation_id")
    if not mapping.index.is_unique:
        twice = mapping.index[mapping.index.duplicated()][0]
        raise frame.FrameError(f"{file} has two Ids for observation {twice}")
    mapped = ids.map(mapping["Id"]).fillna("")
    if len(unmapped := ids[mapped == ""]):
        raise frame.FrameError(f"{file} has no Id for observation {unmapped.iat[0]}")
    frame.note(f"Ids are mapped through {file}")
    return mapped


def _read(file: Path, *columns: str) -> pd.DataFrame:
    table = TableReader().read(file, dict.fromkeys(columns, ()), columns, columns)
    return table[list(columns)]
