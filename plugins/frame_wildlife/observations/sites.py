"""Which species are present at each site, and which count as absent there."""

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations.background import ENOUGH_SITES, Plan
from frame_wildlife.observations.columns import ABSENCE, BACKGROUND, POSITION, PRESENCE, ROLE
from frame_wildlife.observations.surveys import answers_of

MAX_ANSWERS = 500_000_000


class Sites:
    """A site is the rows of one split with the same position and predictors.

    `numbers` gives each row's site. `present` and `absent` are [sites, labels]; where neither
    holds, the site says nothing of the species.
    """

    def __init__(
        self, table: pd.DataFrame, variables: list[str], labels: list[str], plan: Plan | None
    ) -> None:
        if plan is None:  # For predictions, where nothing is known.
            self.numbers = np.arange(len(table))
            self.present = self.absent = np.broadcast_to(False, (len(table), len(labels)))
            return
        sites = table.groupby(["split", *POSITION, *variables], sort=False, dropna=False)
        self.numbers = sites.ngroup().to_numpy()
        shape = (sites.ngroups, len(labels))
        if shape[0] * shape[1] > MAX_ANSWERS:
            raise frame.FrameError(
                f"{shape[0]:,} sites by {shape[1]:,} species is above the limit of {MAX_ANSWERS:,}"
                " for data.background; train on one group or region at a time"
            )
        self.present, self.absent = np.zeros(shape, bool), np.zeros(shape, bool)
        classes = pd.Index(labels, dtype=str).get_indexer(table["species"])
        for role, marks in ((PRESENCE, self.present), (ABSENCE, self.absent)):
            rows = (table[ROLE] == role).to_numpy() & (classes >= 0)
            marks[self.numbers[rows], classes[rows]] = True
        for species, answers in answers_of(table).items():
            if species in labels:
                self.present[self.numbers[answers == 1], labels.index(species)] = True
                self.absent[self.numbers[answers == 0], labels.index(species)] = True
        self._add_background(table, labels, plan)
        self.absent &= ~self.present

    def _add_background(self, table: pd.DataFrame, labels: list[str], plan: Plan) -> None:
        def sites_of(rows: pd.Series) -> np.ndarray:
            return np.bincount(self.numbers[rows], minlength=len(self.present)) > 0

        records = (table[ROLE] == PRESENCE) & (table["species"] != "")
        groups = table["species"].map(plan.groups)
        of_group = {
            name: sites_of(records & (groups == name)) for name in set(plan.groups.values())
        }
        shared = {"records": sites_of(records), "points": sites_of(table[ROLE] == BACKGROUND)}
        scored = [sites_of(table["split"] == name) for name in ("val", "test")]
        places = table[POSITION].iloc[np.unique(self.numbers, return_index=True)[1]]
        reached = {
            name: reach.over(places) for name, reach in plan.reach.items() if plan.using(name)
        }
        for label, species in enumerate(labels):
            source = plan.sources.get(species, "absences")
            if source != "absences":
                chosen = of_group[plan.groups[species]] if source == "group" else shared[source]
                if source != "points" or plan.points_are_within_reach:
                    near = chosen & reached[source]([species])
                    enough = (near & ~self.present[:, label]).sum() >= ENOUGH_SITES
                    chosen = near if enough else chosen
                for split in scored:  # Where there are true absences, they alone judge a model.
                    chosen = chosen & ~split if self.absent[split, label].any() else chosen
                self.absent[:, label] |= chosen
