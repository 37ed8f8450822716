"""How well a catalogue identifies its own animals, and which of its names are in doubt.

Each photo is searched for with its encounter hidden.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import frame
from frame_wildlife.catalog.embedders import SavedModel, embed_kept, load_embedder
from frame_wildlife.catalog.searching import Searching
from frame_wildlife.search.answers import Answer
from frame_wildlife.search.trials import Known

THRESHOLDS = 50
TWO_NAMES = "two names for one animal"
ONE_NAME = "one name on two animals"
LEAST_EVIDENCE = 0.25


class Assessment(NamedTuple):
    summary: pd.DataFrame
    """A row for each model: Rank-1 with its 95% interval, and top-5."""
    thresholds: pd.DataFrame
    """For each model and score, the shares of false matches above it and of missed ones below."""
    suspects: pd.DataFrame
    """Likely mistakes in the names, the likeliest first."""


class Suspect(NamedTuple):
    kind: str
    identity: str
    other: str
    """The individual that these photos look like, where there is one."""
    evidence: float
    """From 0 to 1. It orders the suspects, and is no probability."""
    photos: int
    path: str
    other_path: str
    """The two photos to compare first."""
    paths: str
    """All the photos in doubt."""


def assess(
    searching: Searching, candidate: frame.Run | str | Path | None, plugins: frame.Plugins
) -> Assessment:
    """A `candidate` model is scored beside the catalogue's own."""
    store, identifier = searching.store, searching.identifier()
    named, own, encounters = store.sightings(), store.model(), _encounters_to_hide(identifier.known)
    if candidate is not None:
        if not isinstance(candidate, frame.Run):
            candidate = frame.load(candidate, plugins=plugins)
        with load_embedder(SavedModel.of(candidate, plugins), plugins) as embedder:
            vectors = embed_kept(store, embedder, [each.photo for each in named])

    frame.note(identifier.explanation())
    trials = _trials_of(identifier.cross_check(), encounters)
    by_model = {own.description if own else "": trials}
    if candidate is not None:
        answers = searching.identifier(vectors).cross_check()
        by_model[f"candidate: {embedder.stamp.description}"] = _trials_of(answers, encounters)
        fair = _unseen_by(trials, candidate.facts.get("labels", ()))
        by_model = {model: table[fair] for model, table in by_model.items()}
    unseen = {each.photo for each, new in zip(named, identifier.known.unseen, strict=True) if new}
    by_model = {model: table[table["photo"].isin(unseen)] for model, table in by_model.items()}
    if not any(table["returns"].any() for table in by_model.values()):
        raise frame.FrameError("there is nothing to assess: a describer has learnt from every name")
    groups = {each.sighting.photo: each.group for each in searching.group(named, identifier)}
    return Assessment(_summarise(by_model), _error_rates(by_model), _find_suspects(trials, groups))


def _encounters_to_hide(known: Known) -> dict[str, int]:
    """A number for each photo's encounter with its animal, if they leave anything to assess."""
    encounters = {each.photo: int(known.burst(row)[0]) for row, each in enumerate(known.named)}
    if len(known.names) < 2 or len(set(encounters.values())) == len(known.names):
        raise frame.FrameError(
            "there is nothing to assess yet: that takes two individuals, and one that was seen in"
            " two encounters"
        )
    return encounters


def _trials_of(answers: Sequence[Answer], encounters: Mapping[str, int]) -> pd.DataFrame:
    """A row for each photo, with the score of its own individual and of the best other one.

    `returns` says that its individual has another encounter, in which it could be found.
    """
    met = defaultdict(set)
    for each in answers:
        met[each.sighting.identity].add(encounters[each.sighting.photo])
    rows = []
    for each in answers:
        sighting, names = each.sighting, [candidate.identity for candidate in each.candidates]
        place = names.index(sighting.identity) if sighting.identity in names else None
        other = next((c for c in each.candidates if c.identity != sighting.identity), None)
        rows.append(
            {
                "photo": sighting.photo,
                "path": sighting.path,
                "identity": sighting.identity,
                "side": sighting.side or "",
                "encounter": encounters[sighting.photo],
                "returns": len(met[sighting.identity]) > 1,
                "rank": np.inf if place is None else place + 1,
                "own": -np.inf if place is None else each.candidates[place].score,
                "other": other.score if other else -np.inf,
                "other_identity": other.identity if other else "",
                "other_photo": other.photo if other else "",
            }
        )
    return pd.DataFrame(rows)


def _unseen_by(trials: pd.DataFrame, trained_on: Collection[str]) -> pd.Series:
    """Which trials can judge a candidate fairly: a model knows the animals that it learnt."""
    unseen = ~trials["identity"].isin(list(trained_on))
    if not (unseen & trials["returns"]).any():
        frame.note(
            "The candidate was trained on every individual that can be judged, which flatters it;"
            " train with data.split_by=identity, so that some are held out."
        )
        return pd.Series(True, trials.index)
    if not unseen.all():
        frame.note(
            f"Both models are judged on the {trials['identity'][unseen].nunique():,} individuals"
            " that the candidate was not trained on."
        )
    return unseen


def _summarise(trials: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The trials of each model, on the same photos. `gain` is a Rank-1 less the first model's."""
    rows, first = [], None
    for model, table in trials.items():
        asked = table[table["returns"]]
        right = (asked["rank"] == 1).astype(float)
        row = {"model": model, "photos": len(asked), "individuals": asked["identity"].nunique()}
        row |= _columns("rank1", right.mean(), share_interval(right, asked["identity"]))
        row["top5"] = (asked["rank"] <= 5).mean()
        if first is None:
            first = right
        else:
            gains = right - first
            row |= _columns("gain", gains.mean(), gain_interval(gains, asked["identity"]))
        rows.append(row)
    return pd.DataFrame(rows).round(3)


def _columns(name: str, mean: float, interval: tuple[float, float]) -> dict[str, float]:
    return {name: mean, f"{name}_low": interval[0], f"{name}_high": interval[1]}


def share_interval(right: pd.Series, individuals: pd.Series) -> tuple[float, float]:
    """Korn and Graubard's 95% interval: an exact one, on as many photos as these are worth.

    The photos of one animal err together. Two imagined animals, one always right and one always
    wrong, keep a few that happen to be alike from passing for proof that all are.
    """
    variance, freedom = _variance(right, individuals, (0, 1))
    share, padded = right.mean(), (right.mean() * (freedom + 1) + 1) / (freedom + 3)
    worth = padded * (1 - padded) / variance * (1.96 / stats.t.ppf(0.975, freedom + 2)) ** 2
    hits, misses = share * min(worth, len(right)), (1 - share) * min(worth, len(right))
    low = stats.beta.ppf(0.025, hits, misses + 1) if hits else 0
    return low, stats.beta.ppf(0.975, hits + 1, misses) if misses else 1


def gain_interval(gains: pd.Series, individuals: pd.Series) -> tuple[float, float]:
    """Student's 95% interval over individuals, with two imagined ones that disagree."""
    variance, freedom = _variance(gains, individuals, (-0.5, 0.5))
    reach = stats.t.ppf(0.975, max(1, freedom)) * np.sqrt(variance)
    return max(-1, gains.mean() - reach), min(1, gains.mean() + reach)


def _variance(
    values: pd.Series, individuals: pd.Series, imagined: tuple[float, float]
) -> tuple[float, int]:
    """Of the mean, with individuals as the units, and its degrees of freedom."""
    sums, counts = values.groupby(individuals).agg(["sum", "count"]).to_numpy().T
    sums, counts = (
        np.r_[sums, np.multiply(imagined, counts.mean())],
        np.r_[counts, [counts.mean()] * 2],
    )
    residuals = sums - counts * sums.sum() / counts.sum()
    return (residuals**2).sum() / counts.sum() ** 2 * len(sums) / (len(sums) - 1), len(sums) - 3


def _error_rates(trials: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Above a threshold, another individual is a false match. At or below it, its own is missed."""
    rows = []
    for model, table in trials.items():
        own, other = table["own"][table["returns"]].to_numpy(), table["other"].to_numpy()
        scores = np.concatenate([own, other])
        steps = np.quantile(scores[np.isfinite(scores)], np.linspace(0, 1, THRESHOLDS + 1))
        rows += [
            (model, threshold, (other > threshold).mean(), (own <= threshold).mean())
            for threshold in np.unique(steps.round(3))
        ]
    columns = ["model", "threshold", "false_matches", "missed_matches"]
    return pd.DataFrame(rows, columns=columns).round(3)


def _find_suspects(trials: pd.DataFrame, groups: Mapping[str, str | None]) -> pd.DataFrame:
    """`groups` has the photos grouped with their names hidden."""
    trials = _with_evidence(trials).assign(group=trials["photo"].map(groups))
    crossed = list(_across_names(trials))
    explained = {
        path for each in crossed if each.kind == ONE_NAME for path in each.paths.split("|")
    }
    found = [*crossed, *_within_names(trials[~trials["path"].isin(explained)])]
    table = pd.DataFrame(found, columns=Suspect._fields).astype({"evidence": float})
    table = table.sort_values("evidence", ascending=False, kind="stable", ignore_index=True)
    return table[table["evidence"] >= LEAST_EVIDENCE].round(3)


def _with_evidence(trials: pd.DataFrame) -> pd.DataFrame:
    """`is_own` and `is_other`: how much each score is like a true match's, and unlike a false's.

    Scores go by their ranks, so that any matcher's scale will do.
    """
    ranks = pd.concat([trials["own"], trials["other"]]).rank(pct=True).to_numpy()
    true = np.arange(len(ranks)) < len(trials)
    known = ~true | np.tile(trials["returns"], 2)
    shares = known / np.where(true, (known & true).sum(), (~true).sum()) * known.sum() / 2

    def loss(line: np.ndarray) -> float:  # Of a logistic regression, with both kinds as heavy.
        return line[0] ** 2 / 200 - shares @ log_expit((2 * true - 1) * np.polyval(line, ranks))

    is_own, is_other = np.split(expit(np.polyval(minimize(loss, np.zeros(2)).x, ranks)), 2)
    return trials.assign(is_own=is_own, is_other=is_other)


def _across_names(trials: pd.DataFrame) -> Iterator[Suspect]:
    """Pairs of names whose photos match.

    Where few photos of one do, and fit their own name less well, those are misnamed.
    """
    paths = dict(zip(trials["photo"], trials["path"], strict=True))
    sizes = trials["identity"].value_counts()
    claims = trials[(trials["is_other"] > LEAST_EVIDENCE) & (trials["other_identity"] != "")]
    pairs = np.sort(claims[["identity", "other_identity"]].to_numpy(), axis=1)
    for (one, two), both in claims.groupby([pairs[:, 0], pairs[:, 1]]):
        shares = {name: (both["identity"] == name).sum() / sizes[name] for name in (one, two)}
        name = min((each for each in shares if shares[each]), key=shares.__getitem__)
        doubted = both[both["identity"] == name].sort_values("other", ascending=False)
        misfits = doubted[doubted["returns"] & (doubted["own"] < doubted["other"])]
        misnamed = shares[name] < 0.5 and len(misfits) == len(doubted)
        best = doubted.iloc[0]
        yield Suspect(
            ONE_NAME if misnamed else TWO_NAMES,
            name,
            best["other_identity"],
            both["is_other"].max(),
            len(doubted),
            best["path"],
            paths[best["other_photo"]],
            "|".join(doubted["path"]),
        )


def _within_names(trials: pd.DataFrame) -> Iterator[Suspect]:
    """Names whose photos of one side fall into groups that do not match each other."""
    for name, own in trials.groupby("identity"):
        found = []
        for _, side in own.groupby("side"):
            parts = sorted((part for _, part in side.groupby("group")), key=len, reverse=True)
            if len(parts) > 1:
                main, apart = parts[:2]
                first, other = apart["path"].iloc[0], main["path"].iloc[0]
                evidence = 1 - 0.7 ** apart["encounter"].nunique()
                paths = "|".join(apart["path"])
                found.append(
                    Suspect(ONE_NAME, str(name), "", evidence, len(apart), first, other, paths)
                )
        if found:
            yield max(found, key=lambda each: each.evidence)
