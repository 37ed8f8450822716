"""The score from which a place counts as part of a species' range."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

import frame
from frame_wildlife.suitability.measures import best_threshold

FILE = "thresholds.csv"
AWAY = "_away"  # Ends the name of a rule's column for the answer without position.
RULES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "max_tss": lambda present, absent: best_threshold(present, absent)[0],
    "p10": lambda present, _: float(np.quantile(present, 0.1, method="lower")),
    "min_presence": lambda present, _: float(present.min()),
}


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
    run: frame.Run, rule: str | float, species: Sequence[str], away: bool = False
) -> np.ndarray:
    """Each species' threshold by a rule's name, or one score for all.

    `away` asks for those of another climate or region, which a run with `data.home` has.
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
            table.set_index("species")[f"{rule}{AWAY * away}"].reindex(species).astype(np.float32)
        )
    except (ValueError, KeyError) as error:
        raise frame.FrameError(f"{file} is damaged; {advice}") from error
    if cuts.isna().any():
        raise frame.FrameError(f"{file} has no threshold for '{cuts.isna().idxmax()}'; {advice}")
    return cuts.to_numpy()
