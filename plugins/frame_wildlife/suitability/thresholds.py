"""The score from which a place counts as part of a species' range."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations import ObservationDataset
from frame_wildlife.suitability.asking import ask, away, batches, read, with_every_species, without
from frame_wildlife.suitability.measures import best_threshold

FILE, OF_MEMBERS = "thresholds.csv", "member_thresholds.csv"
MEMBER_SITES, MEMBER_SITES_EACH = 6000, 100
AWAY = "_away"  # Ends the name of a rule's column for the answer without position.
RULES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "max_tss": lambda present, absent: best_threshold(present, absent)[0],
    "p10": lambda present, _: float(np.quantile(present, 0.1, method="lower")),
    "min_presence": lambda present, _: float(present.min()),
}
MEANINGS = {
    "max_tss": "the best TSS",
    "p10": "nine in ten presences",
    "min_presence": "every presence",
}


def threshold_tables(
    run: frame.Run, dataset: ObservationDataset, rows: np.ndarray, own: list[np.ndarray]
) -> dict[str, pd.DataFrame]:
    """By file name, from the training sites `rows`, of which `own` are each species' presences."""
    table = elsewhere = _on_sites(run, dataset, rows, lambda batch: batch)
    if "home" in run.facts:
        elsewhere = _on_sites(run, dataset, rows, away)
        table = table.merge(elsewhere, on="species", suffixes=("", AWAY))
    count = max(MEMBER_SITES, MEMBER_SITES_EACH * len(own)) // (
        10 if run.facts["image_keys"] else 1
    )
    batch = away(without(read(run, dataset, with_every_species(rows, own, count)), "fold"))
    if "by_member" not in (outputs := ask(run, batch, "probability", "by_member")):
        return {FILE: table}
    return {FILE: table, OF_MEMBERS: _of_members(run, elsewhere, outputs)}


def _of_members(run: frame.Run, cuts: pd.DataFrame, outputs: frame.Batch) -> pd.DataFrame:
    """Each member gets the score at which it takes in as many sites as the ensemble does."""
    together, ordered = outputs["probability"].numpy(), np.sort(outputs["by_member"].numpy(), 0)
    names, found = run.recipe["model"]["members"], {}
    for rule in RULES:
        below = (together < cuts[rule].to_numpy()).sum(0).clip(max=len(together) - 1)
        found[rule] = np.take_along_axis(ordered, below[None, None], 0).ravel()
    index = pd.MultiIndex.from_product([names, cuts["species"]], names=["member", "species"])
    return pd.DataFrame(found, index).reset_index()


def _on_sites(
    run: frame.Run,
    dataset: ObservationDataset,
    rows: np.ndarray,
    view: Callable[[frame.Batch], frame.Batch],
) -> pd.DataFrame:
    """By the models that held each site out. A model scores its own presences too highly."""
    shape, done = (len(rows), run.facts["classes"]), 0
    scores, present, absent = (np.zeros(shape, kind, "F") for kind in (np.float32, bool, bool))
    for batch in batches(run, dataset, rows):
        outputs = ask(run, view(batch), "probability", "held_out")
        found = outputs.get("held_out", outputs["probability"])
        part, done = slice(done, done + len(found)), done + len(found)
        scores[part] = found.where(found >= 0, outputs["probability"])
        present[part], absent[part] = batch["present"] > 0, batch["absent"] > 0
    return find_thresholds(run.facts["labels"], scores, present, absent)


def find_thresholds(
    species: Sequence[str], scores: np.ndarray, present: np.ndarray, absent: np.ndarray
) -> pd.DataFrame:
    """A column for each rule, from arrays [sites, species]."""
    rows = [
        {name: rule(own[yes], own[no]) for name, rule in RULES.items() if yes.any() and no.any()}
        for own, yes, no in zip(scores.T, present.T, absent.T, strict=True)
    ]
    return pd.DataFrame(rows, pd.Index(species, name="species"), list(RULES)).reset_index()


def read_thresholds(
    run: frame.Run, rule: str | float, species: Sequence[str], elsewhere: bool = False
) -> np.ndarray:
    """Each species' threshold by a rule's name, or one score for all.

    `elsewhere` asks for those of another climate or region, which a run with `data.home` has.
    """
    if rule not in RULES:
        if not 0 <= (score := pd.to_numeric(rule, errors="coerce")) <= 1:
            hint = frame.suggest(str(rule), RULES)
            raise frame.FrameError(f"--threshold is a score from 0 to 1, or a rule; {hint}")
        return np.full(len(species), score, np.float32)
    file, advice = run.folder / FILE, "give --threshold a score, such as 0.5"
    if not file.exists():
        raise frame.FrameError(f"{run.folder} has no {FILE}, as a suitability run does; {advice}")
    try:
        table = pd.read_csv(file, converters={"species": frame.unguard}, index_col=False)
        cuts = (
            table.set_index("species")[f"{rule}{AWAY * elsewhere}"]
            .reindex(species)
            .astype(np.float32)
        )
    except (ValueError, KeyError) as error:
        raise frame.FrameError(f"{file} is damaged; {advice}") from error
    if cuts.isna().any():
        raise frame.FrameError(f"{file} has no threshold for '{cuts.isna().idxmax()}'; {advice}")
    return cuts.to_numpy()


def read_member_thresholds(
    run: frame.Run, rule: str | float, species: Sequence[str]
) -> np.ndarray | None:
    """[members, species] for the answer without position, if the run has several members."""
    members, file = list(run.recipe["model"].get("members", ())), run.folder / OF_MEMBERS
    if len(members) < 2 or (rule in RULES and not file.exists()):
        return None
    if rule not in RULES:
        return np.tile(read_thresholds(run, rule, species), (len(members), 1))
    try:
        table = pd.read_csv(file, converters=dict.fromkeys(["species", "member"], frame.unguard))
        cuts = table.pivot(index="member", columns="species", values=rule).loc[members, species]
    except (ValueError, KeyError) as error:
        raise frame.FrameError(f"{file} is damaged; restore it, or remove it") from error
    return cuts.to_numpy(np.float32)
