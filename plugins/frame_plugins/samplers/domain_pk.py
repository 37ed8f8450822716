"""P × K sampling, balanced among domains."""

from typing import Any

import numpy as np
import pandas as pd

from frame_plugins.samplers.pk import PK, Turns


class DomainPK(PK):
    """As `pk`, with a batch's identities shared evenly among domains, two or more from each.

    Domains take turns if there are too many for that. A domain is a value of the data's column
    `domain`, or else of `species`.
    """

    def __init__(self, table: pd.DataFrame, targets: np.ndarray, **kwargs: Any) -> None:
        super().__init__(targets, **kwargs)
        column = table.get("domain", table.get("species", pd.Series(0, table.index)))
        home = pd.factorize(column)[0][[rows[0] for rows in self.members]]
        self.residents = [np.flatnonzero(home == domain) for domain in np.unique(home)]

    def batches(self, rng: np.random.Generator) -> list[list[int]]:
        domains = Turns(np.arange(len(self.residents)), rng)
        residents = [Turns(each, rng) for each in self.residents]
        photos = [Turns(members, rng) for members in self.members]
        present = min(len(residents), max(1, self.identities // 2))
        batches = []
        for _ in range(self.count):
            # Domains alternate, so that each process's share of the batch has several.
            chosen = [0] * self.identities
            for place, domain in enumerate(domains.take(present)):
                chosen[place::present] = residents[domain].take(len(chosen[place::present]))
            batches.append([row for one in chosen for row in photos[one].take(self.per_identity)])
        return batches
