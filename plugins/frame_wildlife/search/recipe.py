"""The keys of an identification recipe, and the short ways to write some of them."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

import frame
from frame import Factory
from frame_wildlife.nn.locator import Locator
from frame_wildlife.search.contracts import Clue, Describer

DEFAULT, BY_MATCHER = "identify", "base/by_matcher"
COLUMNS = ("path", "rank", "identity", "score", "verdict", "points", "group", "photo")
"""Of a table of matches, which has one more for each clue."""


class Parts(NamedTuple):
    describers: dict[str, Describer]
    clues: dict[str, Clue]


class Clues(frame.Options):
    """What a search is made of."""

    describers: dict[str, Factory[Describer]] = Field(default_factory=dict)
    clues: dict[str, Factory[Clue]]

    @model_validator(mode="after")
    def _connected(self) -> Self:
        for name, clue in self.clues.items():
            read = getattr(clue.options, "describer", None)
            if read is not None and read not in self.describers:
                advice = frame.suggest(read, self.describers)
                raise ValueError(f"clues.{name}.describer: no describer '{read}'; {advice}")
            if name in COLUMNS:
                raise ValueError(
                    f"clues.{name}: matches.csv has such a column; choose another name"
                )
        if not any(hasattr(clue.entry.load(), "propose") for clue in self.clues.values()):
            raise ValueError(
                "clues: none of them proposes photos; add one from `frame show identify`"
            )
        return self

    @classmethod
    def of(
        cls,
        search: "Clues | None",
        marks: bool,
        matcher: Any,
        shortlist: int,
        registry: frame.Registry,
    ) -> Parts:
        """For an evaluator's keys: a `search` or the default one, and any `matcher` too."""
        search = search or (read_identification(None, None, registry.sources) if marks else None)
        spec: dict[str, Any] = {
            key: search.dump()[key] if search else {} for key in cls.model_fields
        }
        if matcher:
            added = by_matcher(matcher.dump(), shortlist)
            spec["clues"] = spec["clues"] | {"pairs": added["pairs"]} if search else added
        return frame.read_recipe(cls, spec, plugins=registry.sources).build(registry)

    def dump(self) -> dict[str, Any]:
        """Plain data, with every default."""
        return self.model_dump(mode="json", exclude_none=True)

    def build(self, registry: frame.Registry) -> Parts:
        describers = {name: each(registry=registry) for name, each in self.describers.items()}
        return Parts(describers, {name: c(registry=registry) for name, c in self.clues.items()})


class Identification(Clues):
    """How a catalogue finds, describes and compares animals."""

    format: Literal[1] = 1
    locator: Factory[Locator] = Field(frame.use("salient"), validate_default=True)

    def as_run(self) -> dict[str, Any]:
        """The recipe that scores this one on a data set, for `frame run` and `frame sweep`."""
        own = self.dump()
        search = {key: own[key] for key in Clues.model_fields}
        return {
            "extends": "base/untrained",
            "data": {"locator": own["locator"]},
            "evaluator": {"search": search, "fit_clues": True},
        }


def read_identification(source: Any, locator: Any, plugins: frame.Plugins) -> Identification:
    """From a file, a name or a map, or else the default, with any other `locator`."""
    overrides = {} if locator is None else {"locator": locator}
    return frame.read_recipe(Identification, source or DEFAULT, overrides, plugins=plugins)


def shortened(
    recipe: Mapping[str, Any], matcher: Any = None, shortlist: int | None = None
) -> dict[str, Any]:
    """A dumped recipe, as `--matcher` and `--shortlist` change it."""
    if matcher is not None:
        return {**recipe, "describers": {}, "clues": by_matcher(matcher, shortlist)}
    if shortlist and not any("shortlist" in clue for clue in recipe["clues"].values()):
        raise frame.FrameError("--shortlist: no clue of the recipe has a shortlist")
    given = {"shortlist": shortlist} if shortlist else {}
    clues = {name: c | given if "shortlist" in c else c for name, c in recipe["clues"].items()}
    return {**recipe, "clues": clues}


def by_matcher(matcher: Any, shortlist: int | None) -> dict[str, Any]:
    """The clues of a search that checks the nearest embeddings pair by pair."""
    clues = read_identification(BY_MATCHER, None, ()).dump()["clues"]
    clues["pairs"] |= {"matcher": matcher, "shortlist": shortlist or clues["pairs"]["shortlist"]}
    return clues
