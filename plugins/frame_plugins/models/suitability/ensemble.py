"""An average of unlike models, each trained again for every test that holds sites out."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frame import Batch, Factory, FrameError, Model, note, suggest, track
from frame_plugins.models.suitability.columns import POSITION_WIDTH
from frame_plugins.models.suitability.sampling import sample_of
from frame_wildlife.nn import Shapes
from frame_wildlife.observations import Home
from frame_wildlife.suitability import Fitted, require_background

WHOLE = -1


class Role(NamedTuple):
    """What one copy of a member is for."""

    member: str
    part: int
    """The fold that it never learns from, or beyond those the trial, or `WHOLE` for none."""
    placed: bool
    """Whether it reads position."""
    at_home: float
    away: float
    """Its weight in each of the two answers."""


class Ensemble(Fitted):
    """Each species' suitability: the mean over `members` of the sigmoid of their `logits`.

    A member is any model, and counts as much as its entry in `weights`, or else 1. It has `seeds`
    copies for each of the data's folds and tests of transfer, which never learn from what that one
    holds out. The copies of the folds answer together, or with `refit` further copies that learn
    from all sites. A copy that saw no presence of a species has no say on it. Without `position`,
    members get the context with latitude and longitude blanked. A fitted copy sees a sample of
    about `sites` sites, where there are more.

    With `data.home`, position counts only in the climate and region of training. Members learn
    without it, and each fitted one has a twin that learns with it and answers in its place at home,
    where `home_weights` replace `weights`. The batch's `at_home` says where that is. Without one,
    the batch's rows are judged together.

    Outputs `probability`, `spread`, which is the copies' standard deviation, and `by_member` [B,
    members, species]. Where the batch has a `fold`, `held_out` is the mean of that fold's copies,
    and likewise `held_out_region` and `held_out_warm`, which are of the answer for other regions
    and climates. In training it gives a loss `member_logits` [B, copies, species] and
    `member_learns`, which is as large or [B, copies, 1], of the members that learn by gradient. The
    others need `train.step: fit`.
    """

    knows: Tensor

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        folds: int = 0,
        restoring: bool = False,
        home: dict[str, Any] | None = None,
        trials: Sequence[str] = (),
        *,
        members: Annotated[dict[str, Factory[Model]], Field(min_length=1)],
        weights: dict[str, PositiveFloat] | None = None,
        home_weights: dict[str, PositiveFloat] | None = None,
        seeds: Annotated[PositiveInt, Field(le=100)] = 1,
        position: bool = True,
        refit: bool = False,
        sites: Annotated[int, Field(ge=100)] | None = None,
    ) -> None:
        super().__init__()
        require_background(shapes)
        for key, given in (("weights", weights), ("home_weights", home_weights)):
            for name in (given or {}).keys() - members.keys():
                raise FrameError(f"model.{key}.{name}: no such member; {suggest(name, members)}")
        if not position and shapes["context"][0] == POSITION_WIDTH and "rgb" not in shapes:
            raise FrameError("the data has no predictor but position; set model.position=true")
        self.member_names, self.folds, self.sites = [*members], folds, sites
        self.trials = {folds + at: (k, trials[:at].count(k)) for at, k in enumerate(trials)}
        """By its part, each trial's kind and its number among those."""
        self.home = Home(home) if home and position else None
        self.answering = [WHOLE] if refit or not folds else [*range(folds)]
        parts = [*range(folds + len(trials)), *[WHOLE] * (WHOLE in self.answering)] * seeds

        self.copies, self.roles, twins = nn.ModuleList(), [], []
        for name, build in members.items():
            away = (weights or {}).get(name, 1.0)
            here = (home_weights or {}).get(name, away)
            for part in parts:
                self.copies.append(copy := cast(nn.Module, build()))
                twinned = bool(self.home) and isinstance(copy, Fitted)
                self.roles.append(
                    Role(name, part, position and not home, here * (not twinned), away)
                )
                twins += [Role(name, part, True, here, 0)] * (twinned and part < folds)
        self.copies.extend(cast(nn.Module, members[role.member]()) for role in twins)
        self.roles += twins
        self.register_buffer("knows", torch.ones(len(self.roles), classes))
        self.unfitted = not restoring and any(isinstance(each, Fitted) for each in self.copies)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if self.training:
            return self._for_loss(batch)
        if self.unfitted:
            note("Some members are scored before the step `fit` has fitted them, so they give 0.5.")
            self.unfitted = False
        outputs, at_home = {}, torch.zeros_like(batch["context"][:, 0])
        if self.home:
            at_home = batch["at_home"] if "at_home" in batch else self._judged(batch["context"])
            outputs["at_home"] = at_home
        names, scores, say = self._ask(self.answering, batch, at_home)
        mean = _mean(scores, say)
        outputs |= {"probability": mean, "spread": _mean((scores - mean).square(), say).sqrt()}
        if not torch.compiler.is_exporting():
            own = ([at for at, n in enumerate(names) if n == name] for name in self.member_names)
            outputs["by_member"] = torch.stack([_mean(scores[at], say[at]) for at in own], 1)
        if "fold" in batch:
            marks = {fold: batch["fold"][:, None] == fold for fold in range(self.folds)}
            outputs["held_out"] = self._held_out(marks, batch, at_home)
        if "fold" in batch and "in_trials" in batch:
            for kind in dict.fromkeys(kind for kind, _ in self.trials.values()):
                marks = {
                    part: (batch[kind] == number) & batch["in_trials"][:, None]
                    for part, (its_kind, number) in self.trials.items()
                    if its_kind == kind
                }
                outputs[f"held_out_{kind}"] = self._held_out(marks, batch, 0 * at_home)
        return outputs

    def fit(self, sites: Batch, rng: np.random.Generator) -> None:
        self.unfitted = False
        for number, copy in enumerate(track(self.copies, "fitting")):
            role = self.roles[number]
            own = sample_of(sites, self._learns(role, sites).any(1), self.sites, rng)
            own |= {key: own[key] * self._learns(role, own) for key in ("present", "absent")}
            self.knows[number] = (own["present"].sum(0) > 0) & (own["absent"].sum(0) > 0)
            if isinstance(copy, Fitted) and self.knows[number].any():
                copy.fit(own if role.placed else _without_position(own), rng)
        answers = torch.tensor([role.part in self.answering for role in self.roles])
        self.knows[answers[:, None] & ~self.knows[answers].any(0).bool()] = 1

    def _ask(
        self, parts: list[int], batch: Batch, at_home: Tensor
    ) -> tuple[list[str], Tensor, Tensor]:
        """The members of these parts' copies, and their scores and say, each [copies, B, S]."""
        views, found = (_without_position(batch), batch), []
        for role, copy, knows in zip(self.roles, self.copies, self.knows, strict=True):
            if role.part in parts:
                weight = role.at_home * at_home + role.away * (1 - at_home)
                if not _may_branch(weight) or weight.any():
                    scores = _scores(copy, views[role.placed])
                    found.append((role.member, scores, weight[:, None] * knows))
        names, scores_of_all, say = zip(*found, strict=True)
        return list(names), torch.stack(scores_of_all), torch.stack(say)

    def _held_out(self, marks: Mapping[int, Tensor], batch: Batch, at_home: Tensor) -> Tensor:
        """-1 where no part holds the site out, or where no copy of that part knows the species."""
        found = at_home.new_full((len(at_home), self.knows.shape[1]), -1)
        for part, held in marks.items():
            if not _may_branch(held):
                found = _mean(*self._ask([part], batch, at_home)[1:]).where(held, found)
            elif (rows := held.any(1)).any():
                own = {key: value[rows] for key, value in batch.items()}
                scores = _mean(*self._ask([part], own, at_home[rows])[1:])
                found[rows] = scores.where(held[rows], found[rows])
        return found.nan_to_num(-1)

    def _for_loss(self, batch: Batch) -> dict[str, Tensor]:
        chosen = [at for at, each in enumerate(self.copies) if not isinstance(each, Fitted)]
        if not chosen:
            return {}
        view = batch if self.roles[chosen[0]].placed else _without_position(batch)
        logits = torch.stack([self.copies[at](view)["logits"] for at in chosen], 1)
        learns = torch.broadcast_tensors(*(self._learns(self.roles[at], batch) for at in chosen))
        return {"member_logits": logits, "member_learns": torch.stack(learns, 1).float()}

    def _learns(self, role: Role, batch: Batch) -> Tensor:
        """[B, 1], or [B, species] for a trial, which holds out each species' own sites."""
        if role.part in self.trials:
            kind, number = self.trials[role.part]
            return batch[kind] != number
        if role.part == WHOLE:
            return torch.ones_like(batch["context"][:, :1], dtype=torch.bool)
        return batch["learns"][:, role.part, None] > 0

    def _judged(self, context: Tensor) -> Tensor:
        assert self.home
        with torch.autocast(context.device.type, enabled=False):
            return self.home(context)


def _may_branch(values: Tensor) -> bool:
    """Whether work may be saved by looking at values, which a trace cannot, and a GPU waits for."""
    return values.is_cpu and not torch.compiler.is_exporting()


def _mean(scores: Tensor, say: Tensor) -> Tensor:
    return (scores * say).sum(0) / say.sum(0)


def _without_position(batch: Batch) -> Batch:
    blanked = nn.functional.pad(batch["context"][:, POSITION_WIDTH:], (POSITION_WIDTH, 0))
    # No copy, which would read every entry, and so make each an input of an exported model.
    return cast(Batch, ChainMap({"context": blanked}, batch))


def _scores(member: nn.Module, batch: Batch) -> Tensor:
    if not isinstance(member, Fitted):
        return member(batch)["logits"].float().sigmoid()
    # Its distances and thresholds would not survive half precision.
    with torch.autocast(batch["context"].device.type, enabled=False):
        return member(batch)["logits"].sigmoid()
