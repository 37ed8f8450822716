"""The model of AdaFreq, of DViT, and of most of their baselines."""

from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, model_validator
from torch import Tensor, nn

import frame
from frame import Backbone, Batch, Encoded, Factory, FrameError, Fusion, Inline, Selector, use
from frame_plugins.models.block_fusion import BlockFusion, Placement
from frame_plugins.models.reconstruction import Decoder, Reconstruction
from frame_plugins.models.selection import Kept, select, selector_for
from frame_plugins.models.views import Views, over_views
from frame_plugins.models.whitening import Whitener, Whitening, statistics_of
from frame_wildlife.nn import ContextMLP, ContextNetwork, Head, Shapes, backbone_for, require_tokens


class Parts(frame.Options):
    backbone: Factory[Backbone]
    branches: Annotated[tuple[str, ...], Field(min_length=1)] = ("rgb", "nir")
    view: str | None = None
    view_positions: bool = False
    selector: Factory[Selector] | None = None
    select_in: Literal["every_pass", "last_pass"] = "every_pass"
    block_fusion: Factory[Fusion] | None = None
    fusion_blocks: list[NonNegativeInt] | None = None
    fusion_placement: Placement = "after"
    share_fusion: bool = False
    late_fusion: Factory[Fusion] | None = None
    context: ContextNetwork = ContextNetwork()
    head: Factory[Head] = Field(use("linear"), validate_default=True)
    test_views: Views = "one"
    reconstruction: Reconstruction | None = None
    whitening: Whitening | None = None

    def wishes(self) -> dict[str, Any]:
        return {"data.context": True} if self.block_fusion or self.late_fusion else {}

    def idle_options(self) -> dict[str, str]:
        needs = dict.fromkeys(("fusion_blocks", "fusion_placement", "share_fusion"), "block_fusion")
        needs |= {"view_positions": "view", "select_in": "selector"}
        changed = (k for k in needs if getattr(self, k) != type(self).model_fields[k].default)
        return {k: f"there is no `{needs[k]}`" for k in changed if not getattr(self, needs[k])}


class TwoPassParts(Parts):
    branches: Annotated[tuple[str, ...], Field(min_length=1)] = ("rgb",)
    select_in: Literal["every_pass", "last_pass"] = "last_pass"
    head: Factory[Head] = Field(use("neck"), validate_default=True)

    @model_validator(mode="after")
    def _migrated(self) -> Self:
        """In a recipe that was saved before `select_in`, a selector with no view did nothing."""
        given = self.model_fields_set
        if not self.view and "view_positions" in given and "select_in" not in given:
            self.selector = None
        return self


class Host(nn.Module):
    """A backbone for each of the `branches`, whose joined `feature` a `head` turns into `logits`.

    A `selector` drops patches before the blocks, and `BRANCH_kept` lists the rest. The encoded
    context enters through `block_fusion`, in `fusion_blocks` (or else all) at `fusion_placement`,
    and through `late_fusion`. `share_fusion` gives all branches one set of block fusions. Outside
    training, the feature is averaged over the `test_views`. Most heads leave it as `embedding`.

    A batch that holds the `view`, as an augmentation writes it, takes the first branch through a
    second pass and a second head. That adds `view_feature`, `view_logits`, and the kept patches
    from each pass, `tokens` and `view_tokens`, with `present` at 0 for padding. `view_positions`
    gives that pass a position table of its own. With `select_in: last_pass` the first pass is
    whole, and its `attention` guides what is `kept` of the view.

    In the stage that `reconstruction` names, each backbone is a masked autoencoder instead, and the
    outputs are `reconstruction` and `hidden_pixels`.

    With `whitening`, the `embedding` outside training comes from `statistics`: each branch's class
    token, with the mean and the spread of its patches. When training ends, the ways in which they
    differ within an individual are measured on at most so many training `photos`, and are
    discounted from then on. A higher `shrinkage` discounts less.
    """

    flat = False
    """Whether the first branch's parts are the model's own, and not under `branches`."""

    def __init__(self, shapes: Shapes, restoring: bool = False, *, options: Inline[Parts]) -> None:
        super().__init__()
        self.view, self.test_views = options.view, options.test_views
        self.optional_inputs = {"view": self.view} if self.view else {}
        self.reconstruction, self.reconstructing = options.reconstruction, False
        self.names = _present(options.branches, shapes, restoring)
        fuses = options.block_fusion or options.late_fusion
        if fuses and "context" not in shapes:
            raise FrameError("a fusion needs a context; for photos, set data.context=true")
        self.context: Any = fuses and ContextMLP(shapes["context"][0], **dict(options.context))
        self.whole = self.names[0] if self.view and options.select_in == "last_pass" else None
        """The branch whose first pass keeps every patch, since its selector is for the view."""
        self.branches = nn.ModuleDict({name: nn.Module() for name in self.names[self.flat :]})
        self.decoders, fusions = nn.ModuleDict(), None
        for name in self.names:
            branch = self._branch(name)
            branch.backbone = trunk = backbone_for(options.backbone, shapes[name])
            for key in ("view", "selector", "block_fusion", "reconstruction", "whitening"):
                if getattr(options, key):
                    require_tokens(trunk, key)
                    self.grid = trunk.grid
            if options.block_fusion and not (fusions and options.share_fusion):
                fusions = BlockFusion(trunk, options)
            branch.fusions = fusions
            branch.selector = None if name == self.whole else selector_for(options.selector, trunk)
            if options.reconstruction:
                self.decoders[name] = Decoder(trunk, shapes[name], options.reconstruction)
        width, late = trunk.width * len(self.names), options.late_fusion
        self.whitener: Any = options.whitening and Whitener(3 * width, options.whitening)
        self.late_fusion: Any = late and late(width=width, context_width=options.context.width)
        width = getattr(self.late_fusion, "out_width", width)
        self.head_name = "neck" if options.head.entry.name == "neck" else "head"
        for prefix in ("", "view_") if self.view else ("",):
            setattr(self, prefix + self.head_name, options.head(width=width))
        if self.whole:
            self._branch(self.whole).selector = selector_for(options.selector, trunk)
        table = self.view and options.view_positions and torch.zeros(trunk.grid.size, trunk.width)
        self.view_offsets = nn.Parameter(table) if isinstance(table, Tensor) else 0

    def set_progress(self, progress: frame.Progress) -> None:
        if self.reconstruction:
            self.reconstructing = progress.stage == self.reconstruction.stage

    def after_training(self, dataset: frame.Dataset, rows: np.ndarray, seed: int) -> None:
        if self.whitener:
            self.whitener.fit_to(self, dataset, rows, seed)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if self.training and self.reconstructing:
            pairs = [self.decoders[k](self._branch(k).backbone, batch[k]) for k in self.names]
            predicted, pixels = (torch.cat(each, dim=2) for each in zip(*pairs, strict=True))
            return {"reconstruction": predicted, "hidden_pixels": pixels}
        views = "one" if self.training or self.view in batch else self.test_views
        outputs = over_views(self._features, batch, self.names, views)
        for prefix in ("", "view_") if self.view in batch else ("",):
            head = getattr(self, prefix + self.head_name)
            scores = head(outputs[f"{prefix}feature"], batch.get("context"))
            outputs |= {prefix + key: value for key, value in scores.items()}
        if "statistics" in outputs:
            outputs["embedding"] = self.whitener(outputs["statistics"])
        return outputs

    def attention_maps(self, batch: Batch) -> Tensor:
        backbone = self._branch(self.names[0]).backbone
        if not isinstance(backbone, frame.TokenBackbone):
            raise FrameError("attention maps need a run whose backbone is a vision transformer")
        context = self.context and self.context(batch["context"])
        encoded, kept = self._first_pass(self.names[0], batch, context, class_only=True)
        paid = kept.present.new_zeros(len(kept.present), backbone.grid.size)
        paid = paid.scatter_add(1, kept.positions, encoded.attention() * kept.present)
        return paid.unflatten(1, backbone.grid)

    def _features(self, batch: Batch) -> dict[str, Tensor]:
        context, features = self.context and self.context(batch["context"]), []
        outputs: Batch = {}
        whitens, statistics = self.whitener and not self.training, []
        for name in self.names:
            branch, viewed = self._branch(name), name == self.names[0] and self.view in batch
            selects = branch.selector is not None and name != self.whole
            if not (selects or viewed or whitens or branch.fusions):
                features.append(branch.backbone(batch[name]))
                continue
            encoded, kept = self._first_pass(
                name, batch, context, class_only=not (viewed or whitens)
            )
            features.append(encoded.cls)
            if whitens:
                statistics.append(statistics_of(encoded.cls, encoded.patches, kept.present))
            outputs |= {f"{name}_kept": kept.positions} if selects else {}
            outputs |= self._second_pass(encoded, kept, batch, context) if viewed else {}
        outputs |= {"statistics": torch.cat(statistics, dim=1)} if whitens else {}
        passes = {"feature": features}
        if self.view in batch:
            passes["view_feature"] = [outputs["view_feature"], *features[1:]]
        for key, parts in passes.items():
            joined, fusion = torch.cat(parts, dim=1), self.late_fusion
            outputs[key] = joined if fusion is None else fusion(joined[:, None], context)[:, 0]
        return outputs | {"embedding": outputs["feature"]}

    def _first_pass(self, name: str, batch: Batch, context: Any, class_only: bool) -> Any:
        branch = self._branch(name)
        inject = branch.fusions and partial(branch.fusions, context)
        prefix, patches = branch.backbone.embed(batch[name])

        def attention() -> Tensor:
            kind = patches.device.type
            now = (kind, torch.get_autocast_dtype(kind), torch.is_autocast_enabled(kind))
            # Weights that autocast cached without gradients would get none in the next pass.
            with torch.no_grad(), torch.autocast(*now, cache_enabled=False):
                return branch.backbone.encode(prefix, patches, None, inject).attention()

        kept = select(None if name == self.whole else branch.selector, patches, attention, batch)
        return branch.backbone.encode(prefix, kept.of(patches), kept.gate, inject, class_only), kept

    def _second_pass(self, first: Encoded, kept: Kept, batch: Any, context: Tensor | None) -> Batch:
        branch, tokens, outputs = self._branch(self.names[0]), first.patches, {}
        prefix, patches = branch.backbone.embed(batch[self.view])
        patches = patches + self.view_offsets
        if self.whole:
            attention = first.attention()
            kept = select(branch.selector, patches, lambda: attention, batch)
            tokens, outputs = kept.of(tokens), {"attention": attention, "kept": kept.positions}
        inject = branch.fusions and partial(branch.fusions, context)
        second = branch.backbone.encode(prefix, kept.of(patches), kept.gate, inject)
        seen = {"view_feature": second.cls, "view_tokens": second.patches, "tokens": tokens}
        return outputs | seen | {"present": kept.present}

    def _branch(self, name: str) -> Any:
        """The module that holds its `backbone`, `fusions` and `selector`."""
        return getattr(self.branches, name, self)


class TwoPass(Host):
    """`multi_branch` with the defaults for photos. Its backbone is named `model.backbone`."""

    flat = True

    def __init__(self, shapes: Shapes, restoring: bool = False, *, options: Inline[TwoPassParts]):
        super().__init__(shapes, restoring, options=options)


def _present(branches: tuple[str, ...], shapes: Shapes, restoring: bool) -> list[str]:
    """The branches that the data has. Near infrared is the only one that it may lack."""
    present = [name for name in dict.fromkeys(branches) if name in shapes]
    for name in set(branches) - set(present):
        if name != "nir" or not present:
            hint = frame.suggest(name, (key for key, shape in shapes.items() if len(shape) == 3))
            raise FrameError(f"model.branches: the data has no '{name}'; {hint}")
        if not restoring:
            used = ", ".join(present)
            frame.note(f"The data has no NIR (near infrared) band, so the model uses {used}.")
    return present
