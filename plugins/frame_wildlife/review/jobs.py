"""The long jobs that the page may start. Each calls what its command calls."""

from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

import frame
from frame_wildlife.catalog.catalog import Catalog
from frame_wildlife.photos.sightings import Side
from frame_wildlife.recapture.histories import Sampling

SUSPECTS_SHOWN = 30

Result = dict[str, Any]
"""It has a sentence under `said`."""


class Question(pydantic.BaseModel):
    """What an occasion is, and which photos count."""

    occasion: str = "day"
    day_starts: str | None = None
    start: str | None = None
    end: str | None = None
    side: Side | None = None

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.occasion, None, self.side, self.start, self.end)


class Adding(pydantic.BaseModel):
    kind: Literal["add"]
    folder: str
    named: bool = False
    """Whether its folders, keywords or table give the animals' names."""
    station: str | None = None
    level: Annotated[int, pydantic.Field(ge=0, le=20)] = 0
    """Of the folders that name the stations, from 1, where the user has said so."""
    species: str | None = None

    def run(self, file: Path) -> Result:
        options: dict[str, Any] = {"data.species": self.species} if self.species else {}
        if self.level:
            above = [f"folder{number}" for number in range(1, self.level)]
            options["data.levels"] = [*above, "station", *["identity"] * self.named]
        with Catalog(file) as catalog:
            if self.named:
                done = catalog.enroll(self.folder, options, station=self.station)
                said = f"Added {done.added:,} named photos."
            else:
                animals, empty = catalog.add(self.folder, options, station=self.station)
                said = f"Found {animals:,} photos of animals, and {empty:,} empty frames."
            return {"said": f"{said} {_matched(catalog)}"}


class Matching(pydantic.BaseModel):
    kind: Literal["match"]

    def run(self, file: Path) -> Result:
        with Catalog(file) as catalog:
            return {"said": _matched(catalog)}


class Assessing(pydantic.BaseModel):
    kind: Literal["assess"]

    def run(self, file: Path) -> Result:
        with Catalog(file) as catalog:
            found = catalog.assess()
        row, suspects = found.summary.iloc[0], found.suspects[:SUSPECTS_SHOWN]
        return {
            "said": f"The right animal comes first for {row['rank1']:.0%} of {row['photos']:,}"
            f" named photos. {len(found.suspects):,} names are worth a second look.",
            "suspects": suspects[["kind", "identity", "other"]].fillna("").to_dict("records"),
        }


class Learning(pydantic.BaseModel):
    kind: Literal["learn"]
    minutes: Annotated[int, pydantic.Field(gt=0, le=1440)] = 20

    def run(self, file: Path) -> Result:
        from frame_wildlife.learning.adoption import learn

        found = learn(file, budget=f"{self.minutes}m")
        outcome = "The study now uses it." if found.better else "The study stays as it was."
        return {"said": f"{found.explanation} {outcome}"}


class Estimating(pydantic.BaseModel):
    kind: Literal["density"]
    question: Question
    stamp: str
    """Of the catalogue when it was asked, so that the page shows no outdated estimate."""

    def run(self, file: Path) -> Result:
        asked = self.question.model_dump()
        return {"said": str(Catalog(file).abundance(**asked, density=True).density)}


Job = Annotated[
    Adding | Matching | Assessing | Learning | Estimating, pydantic.Field(discriminator="kind")
]
JOBS = pydantic.TypeAdapter[Job](Job)


def _matched(catalog: Catalog) -> str:
    groups = catalog.group()
    if groups.empty:
        return "No photo waits for a name."
    verdicts = groups["verdict"].value_counts()
    if unclear := verdicts.get("unclear", 0):
        frame.note(f"{unclear:,} photos are too poor to match, and wait in the queue.")
    new = groups["group"][groups["verdict"] != "known"].nunique()
    known = f", and {verdicts['known']:,} of known animals" if "known" in verdicts else ""
    return f"{len(groups):,} photos wait for you: {new:,} groups{known}."
