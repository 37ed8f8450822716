"""What a map says of itself, in its picture and tags: how it was made, and whether to use it."""

from contextlib import suppress

import frame
from frame_wildlife.suitability.verdicts import UNUSABLE, Verdict

CLAMPING = {True: "clamped to the training range", False: "not clamped"}
NAMES_SHOWN = 5


def warning_of(verdict: Verdict | None, transfer: bool) -> str:
    """For a map of today, or one that is a `transfer` to another climate or region."""
    if verdict and verdict.today == UNUSABLE:
        return "NOT TO BE USED"
    return "NOT TO BE USED FOR TRANSFER" * bool(
        transfer and verdict and verdict.transfer == UNUSABLE
    )


def band_tags(verdict: Verdict | None, transfer: bool) -> dict[str, str]:
    if not verdict:
        return {}
    return {"VERDICT": verdict.transfer if transfer else verdict.today, "REASON": verdict.reason}


def tell_unusable(species: list[str], verdicts: dict[str, Verdict], transfer: bool) -> None:
    if names := [name for name in species if warning_of(verdicts.get(name), transfer)]:
        more = f" and {len(names) - NAMES_SHOWN:,} more" * (len(names) > NAMES_SHOWN)
        frame.note(
            f"Not to be used{' for another climate or region' * transfer}:"
            f" {', '.join(names[:NAMES_SHOWN])}{more}. The run's report gives the reasons."
        )


def simulated(run: frame.Run) -> list[str]:
    with suppress(frame.FrameError):  # A map does not need the plugin that read the training data.
        if run.registry.find("dataset", run.recipe["data"]["use"]).load().simulated:
            return ["Trained on simulated data."]
    return []
