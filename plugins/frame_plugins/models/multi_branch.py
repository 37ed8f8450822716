"""DViT's model, which also hosts its baselines."""

from functools import partial
from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeInt
from torch import Tensor, nn

from frame import (
    Backbone,
    Batch,
    Factory,
    FrameError,
    Fusion,
    Progress,
    Selector,
    note,
    suggest,
    use,
)
from frame_plugins.models.block_fusion import BlockFusion, Placement
from frame_plugins.models.reconstruction import Decoder, Reconstruction
from frame_plugins.models.selection import select
from frame_plugins.models.views import Views, over_views
from frame_wildlife.nn import ContextMLP, ContextNetwork, Head, Shapes, backbone_for, require_tokens


class MultiBranch(nn.Module):
    """A backbone for each kind of image, whose features are joined and classified.

    A `selector` drops patches before the blocks. The encoded context enters through `block_fusion`,
    in `fusion_blocks` (or else all) at the `fusion_placement` relative to attention, and through
    `late_fusion`, on the joined feature. `share_fusion` gives all branches one set of block
    fusions. Outputs `embedding`, the head's `logits`, and with a selector `BRANCH_kept`. Outside
    training, they are averaged over the `test_views` of the images.

    In the stage that `reconstruction` names, each backbone is a masked autoencoder instead, and the
    outputs are `reconstruction` and `hidden_pixels`.
    """

    def __init__(
        self,
        shapes: Shapes,
        restoring: bool = False,
        *,
        backbone: Factory[Backbone],
        branches: Annotated[tuple[str, ...], Field(min_length=1)] = ("rgb", "nir"),
        selector: Factory[Selector] | None = None,
        block_fusion: Factory[Fusion] | None = None,
        fusion_blocks: list[NonNegativeInt] | None = None,
        fusion_placement: Placement = "after",
        share_fusion: bool = False,
        late_fusion: Factory[Fusion] | None = None,
        context: ContextNetwork = ContextNetwork(),  # noqa: B008
        head: Factory[Head] = use("linear"),
        test_views: Views = "one",
        reconstruction: Reconstruction | None = None,
    ) -> None:
        super().__init__()
        self.test_views, self.reconstruction = test_views, reconstruction
        self.reconstructing = False
        self.context = None
        if block_fusion or late_fusion:
            self.context = ContextMLP(shapes["context"][0], **dict(context))
        self.branches, self.decoders = nn.ModuleDict(), nn.ModuleDict()
        fusions = None
        for name in _present(branches, shapes, restoring):
            trunk = backbone_for(backbone, shapes[name])
            if block_fusion and not (fusions and share_fusion):
                require_tokens(trunk, "block_fusion")
                blocks = range(trunk.depth) if fusion_blocks is None else fusion_blocks
                if max(blocks, default=0) >= trunk.depth:
                    raise FrameError(f"model.fusion_blocks: the blocks are 0 to {trunk.depth - 1}")
                fusions = BlockFusion(
                    block_fusion, trunk.width, context.width, blocks, fusion_placement
                )
            self.branches[name] = _Branch(trunk, selector, fusions)
            if reconstruction:
                require_tokens(trunk, "reconstruction")
                self.decoders[name] = Decoder(trunk, shapes[name], reconstruction)
        if selector:
            self.grid = trunk.grid
        width = trunk.width * len(self.branches)
        self.late_fusion = (
            late_fusion(width=width, context_width=context.width) if late_fusion else None
        )
        self.head = head(width=getattr(self.late_fusion, "out_width", width))

    def set_progress(self, progress: Progress) -> None:
        if self.reconstruction:
            self.reconstructing = progress.stage == self.reconstruction.stage

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if not self.training:
            return over_views(self._classify, batch, self.branches.keys(), self.test_views)
        return self._reconstruct(batch) if self.reconstructing else self._classify(batch)

    def _reconstruct(self, batch: Batch) -> dict[str, Tensor]:
        pairs = [self.decoders[k](branch.backbone, batch[k]) for k, branch in self.branches.items()]
        predicted, pixels = (torch.cat(each, dim=2) for each in zip(*pairs, strict=True))
        return {"reconstruction": predicted, "hidden_pixels": pixels}

    def _classify(self, batch: Batch) -> dict[str, Tensor]:
        context: Any = None if self.context is None else self.context(batch["context"])
        features, outputs = [], {}
        for name, branch in self.branches.items():
            feature, kept = branch(batch[name], context, batch)
            features.append(feature)
            if kept is not None:
                outputs[f"{name}_kept"] = kept
        joined = torch.cat(features, dim=1)
        if self.late_fusion is not None:
            joined = self.late_fusion(joined[:, None], context)[:, 0]
        return {"embedding": joined, **outputs, **self.head(joined, batch["context"])}


class _Branch(nn.Module):
    def __init__(
        self, backbone: Any, selector: Factory[Selector] | None, fusions: BlockFusion | None
    ) -> None:
        super().__init__()
        if selector:
            require_tokens(backbone, "selector")
        self.backbone, self.fusions = backbone, fusions
        self.selector = selector(grid=backbone.grid, width=backbone.width) if selector else None
        self.reads = getattr(self.selector, "reads", ())

    def forward(
        self, image: Tensor, context: Tensor | None, batch: Batch
    ) -> tuple[Tensor, Tensor | None]:
        if self.selector is None and self.fusions is None:
            return self.backbone(image), None
        inject = None if self.fusions is None else partial(self.fusions, context)
        prefix, patches = self.backbone.embed(image)

        def attention() -> Tensor:
            with torch.no_grad(), _uncached_autocast(image.device):
                return self.backbone.encode(prefix, patches, None, inject).attention()

        kept = select(self.selector, patches, attention, *(batch[key] for key in self.reads))
        encoded = self.backbone.encode(prefix, kept.patches, kept.gate, inject, class_only=True)
        return encoded.cls, None if self.selector is None else kept.positions


def _uncached_autocast(device: torch.device) -> torch.autocast:
    """Weights that autocast caches in a pass without gradients would get none in the next pass."""
    kind = device.type
    enabled = torch.is_autocast_enabled(kind)
    return torch.autocast(kind, torch.get_autocast_dtype(kind), enabled, cache_enabled=False)


def _present(branches: tuple[str, ...], shapes: Shapes, restoring: bool) -> list[str]:
    """The branches that the data has. Near infrared is the only one that it may lack."""
    present = [name for name in branches if name in shapes]
    for name in set(branches) - set(present):
        if name != "nir" or not present:
            images = [key for key, shape in shapes.items() if len(shape) == 3]
            raise FrameError(f"model.branches: the data has no '{name}'; {suggest(name, images)}")
        if not restoring:
            note(
                f"The data has no NIR (near infrared) band, so the model uses {', '.join(present)}."
            )
    return present
