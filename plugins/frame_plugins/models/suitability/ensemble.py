"""An average of unlike models, each trained once for every spatial fold."""

from collections import ChainMap
from itertools import compress
from typing import Annotated, Any, cast

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from frame import Batch, Factory, FrameError, Model, note, suggest, track
from frame_plugins.models.suitability.columns import POSITION_WIDTH
from frame_wildlife.nn import Shapes
from frame_wildlife.observations import Home
from frame_wildlife.suitability import Fitted, require_background


class Ensemble(Fitted):
    """Each species' suitability: the mean over `members` of the sigmoid of their `logits`.

    A member is any model, and counts as much as its entry in `weights`, or else 1. It has `seeds`
    copies for each of the data's folds, which never learn from that fold or its buffer. A copy that
    saw no presence of a species has no say on it. Without `position`, members get the context with
    latitude and longitude blanked.

    With `data.home`, position counts only in the climate and region of training. Members learn
    without it, and each fitted one has a twin that learns with it and answers in its place at home.
    The batch's `at_home` says where that is. Without one, the batch's rows are judged together.

    Outputs `probability`, and `spread`, the copies' standard deviation. Where the batch has a
    `fold`, `held_out` is the mean of that fold's copies alone. In training it gives a loss
    `member_logits` [B, copies, species] and `member_learns` [B, copies], of the members that learn
    by gradient. The others need `train.step: fit`.
    """

    knows: Tensor

    def __init__(
        self,
        shapes: Shapes,
        classes: int,
        folds: int = 0,
        restoring: bool = False,
        home: dict[str, Any] | None = None,
        *,
        members: Annotated[dict[str, Factory[Model]], Field(min_length=1)],
        weights: dict[str, PositiveFloat] | None = None,
        seeds: Annotated[PositiveInt, Field(le=100)] = 1,
        position: bool = True,
    ) -> None:
        super().__init__()
        require_background(shapes)
        weights = weights or {}
        for name in weights.keys() - members.keys():
            raise FrameError(f"model.weights.{name}: no such member; {suggest(name, members)}")
        if not position and shapes["context"][0] == POSITION_WIDTH and "rgb" not in shapes:
            raise FrameError("the data has no predictor but position; set model.position=true")
        self.folds = folds
        plan = [(name, fold) for name in members for fold in [*range(folds or 1)] * seeds]
        self.copies = nn.ModuleList(cast(nn.Module, members[name]()) for name, _ in plan)
        self.home = Home(home) if home and position else None
        self.placed = [position and not home] * len(plan)
        """Whether each copy reads position."""
        fitted = [bool(self.home) and isinstance(each, Fitted) for each in self.copies]
        twins = list(compress(plan, fitted))
        self.copies.extend(cast(nn.Module, members[name]()) for name, _ in twins)
        plan, self.placed = plan + twins, self.placed + [True] * len(twins)
        self.say_at_home = [float(not each) for each in fitted] + [1.0] * len(twins)
        self.say_away = [1.0] * len(fitted) + [0.0] * len(twins)
        self.fold_of = [fold for _, fold in plan]
        self.shares = [weights.get(name, 1.0) for name, _ in plan]
        self.register_buffer("knows", torch.ones(len(plan), classes))
        self.unfitted = not restoring and any(isinstance(each, Fitted) for each in self.copies)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if self.training:
            return self._for_loss(batch)
        if self.unfitted:
            note("Some members are scored before the step `fit` has fitted them, so they give 0.5.")
            self.unfitted = False
        views = _without_position(batch), batch
        copies = zip(self.copies, self.placed, strict=True)
        scores = torch.stack([_scores(each, views[placed]) for each, placed in copies])
        say = (self.knows * self.knows.new_tensor(self.shares)[:, None])[:, None]  # [copies, 1, S]
        outputs = {}
        if self.home:
            at_home = batch["at_home"] if "at_home" in batch else self._judged(batch["context"])
            here, away = map(say.new_tensor, (self.say_at_home, self.say_away))
            say = say * (here[:, None] * at_home + away[:, None] * (1 - at_home))[:, :, None]
            outputs["at_home"] = at_home
        mean = (scores * say).sum(0) / say.sum(0)
        variance = ((scores - mean).square() * say).sum(0) / say.sum(0)
        outputs |= {"probability": mean, "spread": variance.sqrt()}
        if "fold" in batch:
            own = batch["fold"].new_tensor(self.fold_of)[:, None] == batch["fold"]
            say = say * own[:, :, None]
            # -1 where no copy of the fold knows the species, or the site is in no fold.
            outputs["held_out"] = ((scores * say).sum(0) / say.sum(0)).nan_to_num(-1)
        return outputs

    def fit(self, sites: Batch, rng: np.random.Generator) -> None:
        views = _without_position(sites), sites
        learns, self.unfitted = self._learns(sites) > 0, False
        for number, copy in enumerate(track(self.copies, "fitting")):
            view = views[self.placed[number]]
            own = {key: value[learns[:, number]] for key, value in view.items()}
            self.knows[number] = (own["present"].sum(0) > 0) & (own["absent"].sum(0) > 0)
            if isinstance(copy, Fitted) and self.knows[number].any():
                copy.fit(own, rng)
        self.knows[:, ~self.knows.any(0).bool()] = 1

    def _for_loss(self, batch: Batch) -> dict[str, Tensor]:
        chosen = [at for at, each in enumerate(self.copies) if not isinstance(each, Fitted)]
        if not chosen:
            return {}
        view = batch if self.placed[chosen[0]] else _without_position(batch)
        logits = torch.stack([self.copies[at](view)["logits"] for at in chosen], 1)
        return {"member_logits": logits, "member_learns": self._learns(batch)[:, chosen]}

    def _learns(self, batch: Batch) -> Tensor:
        everywhere = torch.ones_like(batch["context"][:, :1])
        return (batch["learns"] if self.folds else everywhere)[:, self.fold_of]

    def _judged(self, context: Tensor) -> Tensor:
        assert self.home
        with torch.autocast(context.device.type, enabled=False):
            return self.home(context)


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
