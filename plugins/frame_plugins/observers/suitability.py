"""What a suitability run tells of each species."""

from pydantic import NonNegativeInt

import frame


class SuitabilitySummary:
    """Write each species' scores, verdict, thresholds, importances and curves, and `odmap.md`.

    Listed before `report`, it gives each species a page there. Importance is measured on about
    `sites` sites; 0 leaves it and the curves out. A good verdict needs `min_presences` presences,
    and an AUC of `min_auc`.
    """

    def __init__(
        self,
        *,
        sites: NonNegativeInt = 3000,
        min_auc: frame.Fraction = 0.7,
        min_presences: NonNegativeInt = 10,
    ) -> None:
        self.sites, self.standard = sites, (min_auc, min_presences)

    def __call__(self, event: frame.Event) -> None:
        if event.name != "finished" or event.run is None or event.dataset is None:
            return
        # Matplotlib is slow to load, and checking a recipe imports this file.
        from frame_wildlife.suitability import Standard, write_summary

        write_summary(event.run, event.dataset, self.sites, Standard(*self.standard))
