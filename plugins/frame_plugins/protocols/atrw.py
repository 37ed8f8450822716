from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

import frame
from frame_wildlife.search import Ranking

CAMERAS = ("single", "cross")


class ATRWProtocol:
    """The organisers' scores for ATRW's tigers, which need the columns `clip`, `frame`, `cameras`.

    Each photo searches all the others, but for those of its own flank and clip within `frames`
    frames. The queries whose `cameras` is single and those where it is cross are scored apart.
    `among_cross_camera_` leaves out the single-camera photos, and counts every other photo.
    """

    def __init__(self, table: pd.DataFrame, *, frames: NonNegativeInt = 3) -> None:
        self.frames = frames
        if missing := [name for name in ("clip", "frame", "cameras") if name not in table]:
            raise frame.FrameError(f"the protocol atrw needs a column `{missing[0]}` in the data")
        listed = table[table["cameras"].fillna("") != ""]
        if wrong := set(listed["cameras"]) - set(CAMERAS):
            raise frame.FrameError(f"`cameras` is single or cross for atrw, and not '{min(wrong)}'")
        if (unnumbered := pd.to_numeric(listed["frame"], errors="coerce").isna()).any():
            cell = listed["frame"][unnumbered].iloc[0]
            raise frame.FrameError(f"`frame` is a frame's number for atrw, and not '{cell}'")

    def score(self, ranking: Ranking) -> dict[str, float]:
        if (clips := ranking.groups("clip")) is None:
            return {}
        numbers = pd.to_numeric(ranking.table["frame"], errors="coerce").to_numpy(float)

        def beside(query: int, others: np.ndarray) -> np.ndarray:
            near = abs(numbers[others] - numbers[query]) <= self.frames
            return near & (clips[others] == clips[query])

        scores: dict[str, float] = {}
        for kind in CAMERAS:
            asked = (ranking.table["cameras"] == kind).to_numpy(bool, na_value=False)
            scores |= replace(ranking, asked=asked).scores(f"{kind}_camera_", beside)
        return scores | replace(ranking, asked=asked, searched=asked).scores("among_cross_camera_")
