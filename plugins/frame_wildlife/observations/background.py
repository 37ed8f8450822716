"""What each species' presences are set against: true absences, other records, or points."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

import frame
from frame_wildlife.observations.columns import (
    ABSENCE,
    BACKGROUND,
    OBSERVATION_COLUMNS,
    POSITION,
    PRESENCE,
    ROLE,
    SURVEY,
    TEXT_COLUMNS,
)
from frame_wildlife.observations.environment import Environment
from frame_wildlife.observations.options import ObservationOptions
from frame_wildlife.observations.patches import Patches
from frame_wildlife.observations.positions import with_positions
from frame_wildlife.observations.reach import Reach
from frame_wildlife.observations.rows import tidy
from frame_wildlife.observations.surveys import answers_of
from frame_wildlife.observations.thinning import thinned
from frame_wildlife.rasters.imagery import Imagery
from frame_wildlife.rasters.layers import Rasters
from frame_wildlife.rasters.mosaic import Mosaic
from frame_wildlife.tables.cells import as_text, is_missing
from frame_wildlife.tables.problems import ROW, SOURCE, Problems
from frame_wildlife.tables.reader import TableReader

ENOUGH_ABSENCES = 5
ENOUGH_SITES = 10  # And a twentieth of the species' own.
MOST_DRAWN = 200_000  # Random points at once, of which few may be within reach.
AUTO_REACH_KM = (2000, 500)
"""For other species' records, which are few and stay useful from afar, and for random points."""

Source = Literal["absences", "group", "records", "points"]
_TOLD: dict[Source, str] = {
    "absences": "true absences",
    "group": "the records of the same group",
    "records": "the records of all species",
}


class Plan:
    """The source of each species' background. One with almost no site gives way to the next."""

    def __init__(
        self, table: pd.DataFrame, target_group: bool, reach_km: float | str | None
    ) -> None:
        records = table[(table[ROLE] == PRESENCE) & (table["species"] != "")]
        records = records.assign(group=_groups(records))
        self.groups = records[records["group"] != ""].groupby("species")["group"].first().to_dict()
        learnt = (
            table[~table["split"].str.lower().isin(["val", "test"])] if "split" in table else table
        )
        absences = learnt["species"][learnt[ROLE] == ABSENCE].value_counts()
        absences = absences.add((answers_of(learnt) == 0).sum(), fill_value=0)

        far, near_km = AUTO_REACH_KM if isinstance(reach_km, str) else (reach_km, reach_km)
        self.reach: dict[Source, Reach] = dict.fromkeys(("group", "records"), Reach(records, far))
        self.reach["points"] = self.reach["group"] if far == near_km else Reach(records, near_km)
        self.beyond_reach: set[Source] = set()
        """The sources of which some sites are out of a species' reach."""
        self.points_are_within_reach = False
        """Points that the user gives, or that come with the data, are used as they are."""
        place = records["latitude"] + 1j * records["longitude"]
        groups, reached = records["species"].map(self.groups), self.reach["group"].over(records)
        first = ~place.duplicated().to_numpy()
        first_of_group = ~pd.concat([place, groups], axis=1).duplicated().to_numpy()
        of_group = {name: first_of_group & (groups == name).to_numpy() for name in groups.unique()}
        self.sources: dict[str, Source] = dict.fromkeys(answers_of(learnt), "absences")
        self._spare: dict[str, int] = {}
        for species, own in place.groupby(records["species"]).nunique().items():
            enough = own + max(ENOUGH_SITES, own / 20)
            near, kin = reached([species]), of_group.get(self.groups.get(species), False)
            source: Source = "points"
            if absences.get(species, 0) >= ENOUGH_ABSENCES:
                source = "absences"
            elif target_group and (near & kin).sum() >= enough:
                source = "group"
            elif target_group and (near & first).sum() >= enough:
                source = "records"
            if (
                source in ("group", "records")
                and (~near & (kin if source == "group" else first)).any()
            ):
                self.beyond_reach.add(source)
            self.sources[species] = source
            self._spare[species] = first.sum() - own + absences.get(species, 0)

    def using(self, source: Source) -> list[str]:
        return [species for species, each in self.sources.items() if each == source]

    def do_without_points(self) -> list[str]:
        """Make do with other records, however few. Gives the species that have none."""
        needy = self.using("points")
        self.sources |= dict.fromkeys(needy, "records")
        return [species for species in needy if not self._spare[species]]

    def describe(self, points: str) -> str:
        told = {**_TOLD, "points": points}
        for source in self.beyond_reach:
            told[source] += f" within {self.reach[source].km:,g} km of a species' records"
        used = {text: names for source, text in told.items() if (names := self.using(source))}
        if len(used) == 1:
            return next(iter(used))
        return "; ".join(
            f"{text} for {', '.join(names) if len(names) <= 3 else f'{len(names):,} species'}"
            for text, names in used.items()
        )


class Background:
    """Plans each species' background, and adds the points that the plan needs to the records."""

    def __init__(
        self,
        options: ObservationOptions,
        environment: Environment,
        patches: Patches,
        problems: Problems,
    ) -> None:
        self.options, self.environment = options, environment
        self.patches, self.problems = patches, problems

    def complete(
        self,
        table: pd.DataFrame,
        listed: Callable[[], pd.DataFrame | None],
        seed: int,
        strict: bool,
    ) -> pd.DataFrame:
        """`listed` gives the layout's own points. Unless `strict`, absences may stand alone."""
        choice = self.options.background or "target_group"
        table = self._with_environment(table)
        if self.options.thin:
            table = thinned(table, self.options.thin, self._cells(), self.problems)
        self.plan = Plan(table, choice == "target_group", self.options.reach_km)
        given = table[ROLE] == BACKGROUND
        points, told = table[given], f"the table's {given.sum():,} background points"
        if not self.plan.using("points") or (isinstance(choice, Path) and given.any()):
            reason = "a background point, which is not used; data.background=random uses it"
            table = self.problems.skip(table, given, reason, filtered=True)
            points = points[:0]
        if self.plan.using("points") and points.empty:
            try:
                points, told = self._points(choice, listed, seed)
                table = pd.concat([table, points], ignore_index=True)
            except _NoPoints as error:
                surveyed = table[ROLE].isin([ABSENCE, SURVEY]).any() and not strict
                lonely = self.plan.do_without_points()
                if (lonely or choice != "target_group") and not surveyed:
                    whose = (
                        f"'{lonely[0]}' has no other records to be set against" if lonely else ""
                    )
                    cause = whose if choice == "target_group" else "data.background=random"
                    raise frame.FrameError(f"{cause}: {error}") from error
        self.described = self.plan.describe(told)
        frame.note(f"Presences are set against {self.described}; data.background chooses.")
        # Points that fall off the imagery are no fault of the records.
        return self.patches.attach(tidy(table, self.options.path), Problems()).reset_index(
            drop=True
        )

    def _cells(self) -> Mosaic | None:
        """The finest layer, if two records in one of its cells are the same to a model."""
        rasters, names = self.environment.rasters, self.environment.names
        if not rasters or not names or names != [n for n in names if n in self.environment.mapped]:
            return None
        pictures = [rasters.imagery.colour] if self.options.imagery and rasters.imagery else []
        return min([*map(rasters.layer, names), *pictures], key=Mosaic.pixel_degrees)

    def _with_environment(self, table: pd.DataFrame) -> pd.DataFrame:
        """A record off every layer would teach that a gap in the layers is good habitat."""
        if not (names := self.environment.names):
            return table
        blank = np.all([is_missing(table[name]) for name in names], 0)
        reason = "no predictor has a value at latitude {latitude}, longitude {longitude}"
        if blank.all():
            first = reason.format_map(table.iloc[0])
            raise frame.FrameError(f"{first}, or at any other row; check data.crs and data.rasters")
        return self.problems.skip(table, blank, reason, filtered=True)

    def _points(
        self, choice: str | Path, listed: Callable[[], pd.DataFrame | None], seed: int
    ) -> tuple[pd.DataFrame, str]:
        options = self.options
        reader = TableReader(options.columns or {}, options.decimal, strict=False)
        if isinstance(choice, Path):
            if not choice.is_file():
                hint = frame.suggest(choice.name, ["target_group", "random"])
                raise frame.FrameError(f"data.background: no file {choice}; {hint}")
            found = reader.read(choice, OBSERVATION_COLUMNS, (), TEXT_COLUMNS)
        else:
            found = listed()
        if found is None:
            points = self._random(seed).assign(**{SOURCE: "random background", ROW: 0})
            told = f"{len(points):,} random points"
        else:
            points = tidy(found, options.path)
            points = with_positions(points, options.crs, reader.decimal, self.problems).copy()
            self.environment.read(points, reader.decimal)
            points = self._with_environment(points)[
                [*POSITION, *self.environment.names, SOURCE, ROW]
            ]
            source = Path(found[SOURCE].iat[0] if len(found) else choice)
            told = f"the {len(points):,} points of {source.name}"
        if points.empty:
            raise frame.FrameError(f"data.background={choice} gives no point that has predictors")
        ids = [f"background {number + 1}" for number in range(len(points))]
        return points.assign(observation_id=ids, species="", **{ROLE: BACKGROUND}), told

    def _random(self, seed: int) -> pd.DataFrame:
        rasters, names = self.environment.rasters, self.environment.names
        pictures = rasters.imagery if rasters and self.options.imagery else None
        unmapped = [name for name in names if not (rasters and rasters.find(name))]
        if rasters and not unmapped and (names or pictures):
            return self._scattered(rasters, pictures, seed)
        mapped = ",".join(name for name in names if name not in unmapped)
        lacking = f"there is no raster of {', '.join(unmapped)}" if unmapped else "there is none"
        raise _NoPoints(
            f"random points need a raster of each predictor, and {lacking};"
            " give points that have the predictors with data.background=FILE"
            + (f", or use data.environment=[{mapped}]" if mapped else ", or data.rasters=FOLDER")
        )

    def _scattered(self, rasters: Rasters, pictures: Imagery | None, seed: int) -> pd.DataFrame:
        """Points within reach, evenly by area, where each of the variables has data."""
        names, count, plan = self.environment.names, self.options.background_points, self.plan
        layers = [*map(rasters.layer, names), *([pictures.colour] if pictures else [])]
        smallest, rng = min(layers, key=Mosaic.area), np.random.default_rng(seed)

        def drawn(size: int, rng: np.random.Generator, *latitudes: tuple) -> pd.DataFrame:
            places = pd.DataFrame(np.round(smallest.scatter(size, rng, *latitudes), 7).T)
            places.columns = POSITION
            return places[plan.reach["points"].over(places)(plan.using("points"))]

        plan.points_are_within_reach, size, found = True, max(count, 5000), []
        if len(drawn(1000, np.random.default_rng(0))) < 1000:
            plan.beyond_reach.add("points")
        for _ in range(50):
            latitude, longitude = drawn(size, rng, plan.reach["points"].latitudes).to_numpy().T
            points = rasters.environment(latitude, longitude, names)
            points = points.assign(latitude=latitude, longitude=longitude)
            if pictures:
                points = points[pictures.locate(latitude, longitude)[:, 0] >= 0]
            found.append(points.dropna())
            if sum(map(len, found)) >= count:
                break
            size = max(size, MOST_DRAWN) if len(latitude) < count / 10 else size
        return pd.concat(found, ignore_index=True).iloc[:count]


class _NoPoints(frame.FrameError):
    pass


def _groups(table: pd.DataFrame) -> pd.Series:
    names = as_text(table.get("group", pd.Series("", table.index))).str.casefold()
    return names.mask(is_missing(names), "")
