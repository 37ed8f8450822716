"""Telling a column that describes the place from one that could give the answer away."""

import re
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from frame_wildlife.observations.columns import POSITION, ROLE
from frame_wildlife.observations.positions import AXES
from frame_wildlife.tables.cells import name_key

ROWS_JUDGED = 50_000

_RECORD_WORDS = frozenset(
    [
        *("id", "ids", "key", "unnamed", "fid", "objectid", "gbifid", "row", "fold", "uuid"),
        *("species", "speciesid", "specieskey", "taxon", "taxonid", "taxonkey", "genus", "family"),
        *("label", "target", "split", "subset", "count", "abundance", "presence", "uncertainty"),
        *("taxonomic", "accuracy", "precision", "identification", "identifications", "timestamp"),
        *("agreements", "disagreements", "observer", "observers", "effort", "checklist"),
    ]
)
_RECORD_NAME = re.compile(
    r"year|month|week|day|time|hour|doy|yday|julian(day|date)?|class|order|code|no|number|index"
    r"|group|weights?|durationminutes|allspeciesreported"
    r"|(event|observation|obs|survey)(date|time|year)|approved|reviewed|hasmedia"
    r"|(site|plot|station|transect|quadrat|point|sample|survey|visit|record|rec|obs|observation"
    r"|occurrence|event|locality|loc|cell|row|serial|catalog|catalogue|user|spp|tax|taxon)"
    r"(id|no|nr|num|number|code)?|(sp|row)(id|no|nr|num|number|code|index)"
)
_PLACE_NAME = re.compile(
    r"(?<![a-z])(rain|prec|temp|tm(in|ax|ean)|tavg|bio|elev|alt|dem\b|height|depth|slope|aspect"
    r"|dist(?!rict)|(land)?cover|soil|humid|arid|moist|snow|frost|wind|radiation|ndvi|salin|canopy)"
)
_AXES = {name for pair in AXES for name in pair}


class LeakJudge:
    """Judges columns by their names, and by how their values go with each row's answer."""

    def __init__(self, table: pd.DataFrame) -> None:
        species, roles = pd.factorize(table["species"])[0], pd.factorize(table[ROLE])[0]
        self._answers = pd.factorize(species * 4 + roles)[0]
        self._places = table[POSITION].to_numpy(float)
        first = np.unique(self._answers, return_index=True)[1]
        self._first_alike = first[self._answers]
        # One row for each answer at each place, in a random order: repeats are no evidence.
        rows = np.random.default_rng(0).permutation(len(table))[:ROWS_JUDGED]
        repeats = pd.DataFrame(np.c_[self._places[rows], self._answers[rows]]).duplicated()
        self._rows = rows[~repeats.to_numpy()]

    def reason(self, name: str, values: np.ndarray) -> str | None:
        """Why the column must stay out of the context, if it must."""
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
        if _RECORD_WORDS.intersection(words) or _RECORD_NAME.fullmatch(name_key(name)):
            return "named as being about the record or its species"
        known = ~np.isnan(values)
        if self._is_constant_in_each_species(values, known):
            return "the same in all rows of a species"
        if not _PLACE_NAME.search(" ".join(words)) and known.sum() >= 10:
            rows = self._rows[known[self._rows]]
            if self._is_a_code(values[rows], self._answers[rows]):
                return "its values name the species"
            if (values[known] % 1 == 0).all():
                if self._is_serial(values, known):
                    return "numbers the rows or sites"
                if self._is_in_runs(values, known, rows):
                    return "a run of numbers for each species"
        return "a position" if name_key(name) in _AXES else None

    def _is_constant_in_each_species(self, values: np.ndarray, known: np.ndarray) -> bool:
        first = values[self._first_alike]
        pairs = known & (self._first_alike != np.arange(len(values))) & ~np.isnan(first)
        same = pairs.sum() >= 5 and not (pairs & (values != first)).any()
        return bool(same and np.nanmin(values) < np.nanmax(values))

    def _is_a_code(self, values: np.ndarray, answers: np.ndarray) -> bool:
        """A few values to a species, as its subspecies or a slip of the hand would make them."""
        counts = pd.DataFrame({"value": values, "answer": answers}).value_counts()
        sizes = counts.groupby("answer").sum()
        counts = counts[counts.index.isin(sizes.index[sizes >= 4], level="answer")]
        by_value, by_answer, total = counts.groupby("value"), counts.groupby("answer"), counts.sum()
        if by_answer.ngroups < 2 or by_value.ngroups < 3:
            return False

        def lift(groups: pd.api.typing.SeriesGroupBy, others: pd.api.typing.SeriesGroupBy) -> float:
            """How well the groups tell the other, from 0 for its commonest to 1 for always."""
            chance = others.sum().max() / total
            return float((groups.max().sum() / total - chance) / (1 - chance))

        few = by_value.ngroups <= min(total / 2.5, 5 * by_answer.ngroups)
        return lift(by_answer, by_value) >= 0.85 or (few and lift(by_value, by_answer) >= 0.95)

    def _is_serial(self, values: np.ndarray, known: np.ndarray) -> bool:
        """Measurements that leave few gaps between their values also repeat them elsewhere."""
        steps = np.diff(values[known])
        if (np.abs(steps) == 1).mean() >= 0.8 and abs(np.sign(steps).mean()) >= 0.6:
            return True
        if len(steps) >= 20 and (steps > 0).all():
            return True
        rows = self._rows[known[self._rows]]
        sites = pd.DataFrame(np.c_[self._places[rows], values[rows]]).drop_duplicates()[2]
        if sites.nunique() < max(12, 0.95 * len(sites)):
            return False
        return bool((np.diff(np.unique(values[known])) == 1).mean() >= 0.6)

    def _is_in_runs(self, values: np.ndarray, known: np.ndarray, rows: np.ndarray) -> bool:
        """It sorts the species, which either live among each other or are listed in its order."""
        if len(np.unique(values[rows])) < 6:
            return False
        answers = self._answers[rows]
        ordered = answers[np.argsort(values[rows], kind="stable")]
        shares = np.bincount(answers) / len(answers)
        chance, best = (shares**2).sum(), 1 - ((shares > 0).sum() - 1) / (len(answers) - 1)

        def purity(same: np.ndarray) -> float:
            return float((same.mean() - chance) / (best - chance))

        if best - chance < 0.1 or purity(ordered[1:] == ordered[:-1]) < 0.9:
            return False
        in_order = (
            abs(np.sign(np.diff(values[known])).sum()) >= 0.9 * (np.diff(values[known]) != 0).sum()
        )
        return bool(in_order) or purity(self._like_its_neighbour) < 0.5

    @cached_property
    def _like_its_neighbour(self) -> np.ndarray:
        places, answers = self._places[self._rows], self._answers[self._rows]
        nearest = KDTree(places).query(places, 2)[1]
        return answers[nearest[:, 0]] == answers[nearest[:, 1]]
