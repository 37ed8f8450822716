"""The stations of a study at a glance."""

from collections import defaultdict

import pandas as pd

from frame_wildlife.recapture.effort import Effort
from frame_wildlife.recapture.times import around

COLUMNS = [
    *("station", "latitude", "longitude", "x", "y", "cameras", "start", "end", "days"),
    *("dated_by", "frames", "animals", "individuals"),
]


def overview(effort: Effort) -> pd.DataFrame:
    """`days` are those that it worked, and `dated_by` says whether a table or its cards tell so."""
    frames, cameras = defaultdict(list), defaultdict(set)
    for each in effort.frames:
        frames[station := effort.station_of(each.sighting)].append(each)
        cameras[station].add(each.sighting.exif.get("camera", ""))
    listed = defaultdict(set)
    for deployment in effort.fieldwork.deployments:
        listed[deployment.station].add(deployment.camera)

    rows = []
    for name, trap in effort.traps.items():
        spells, position = effort.spells_of(trap), trap.station.position
        axes = ("latitude", "longitude") if position and position.in_degrees else ("y", "x")
        own = frames[name]
        rows.append(
            {
                "station": name,
                **dict(zip(axes, position or (), strict=False)),
                "cameras": ", ".join(sorted(listed[name] - {""} or cameras[name] - {""})),
                **dict(
                    zip(("start", "end"), around(spells).as_days() if spells else "", strict=False)
                ),
                "days": round(sum(each.days for each in spells), 1),
                "dated_by": trap.dated_by,
                "frames": len({(each.card, each.sighting.path) for each in own}),
                "animals": sum(not each.blank for each in own),
                "individuals": len({each.sighting.identity for each in own} - {None}),
            }
        )
    return pd.DataFrame(rows, columns=COLUMNS)
