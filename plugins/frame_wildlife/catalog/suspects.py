"""Likely mistakes in a catalogue's names, for a person to look at."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

TWO_NAMES = "two names for one animal"
ONE_NAME = "one name on two animals"
LEAST_EVIDENCE = 0.25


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


def find_suspects(trials: pd.DataFrame, groups: Mapping[str, str | None]) -> pd.DataFrame:
    """`trials` is from `trials_of`, and `groups` has the photos grouped with their names hidden."""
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
    ranks = pd.concat([trials["own"], trials["other"]]).rank(pct=True).to_numpy()[:, None]
    true = np.arange(len(ranks)) < len(trials)
    known = ~true | np.tile(trials["returns"], 2)
    fitted = LogisticRegression(C=100, class_weight="balanced").fit(ranks[known], true[known])
    is_own, is_other = np.split(fitted.predict_proba(ranks)[:, 1], 2)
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
