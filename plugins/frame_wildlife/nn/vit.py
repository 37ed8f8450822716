"""A timm vision transformer, opened up so that tokens can be dropped and fused."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from frame import Encoded, Grid, Inject
from frame_wildlife.nn.reuse import can_reuse, digest, reused

FEW_TOKENS = 512
"""Up to here, a block's matrix of attention is small enough to be kept for the backward pass."""


class ViT(nn.Module):
    def __init__(
        self,
        model: Any,
        normalise: nn.Module,
        blocks: int | None,
        stride: int | None,
        rollout: bool,
        checkpointing: bool,
    ) -> None:
        super().__init__()
        model.blocks = model.blocks[:blocks]
        for block in model.blocks:
            block.attn.register_forward_pre_hook(_unfuse_where_slow)
            block.attn.register_forward_hook(_restore_kernel, always_call=True)
        if stride:
            model.patch_embed.proj.stride = (stride, stride)
        self.normalise = normalise
        self.model: Any = model
        self.width: int = model.embed_dim
        self.depth = len(model.blocks)
        self.grid = Grid(*model.patch_embed.grid_size)
        self.rollout, self.checkpointing = rollout, checkpointing
        self._frozen = 0
        self._digests: dict[tuple[Any, ...], bytes] = {}

    def forward(self, image: Tensor) -> Tensor:
        if self.training or not 0 < self._frozen < self.depth or not can_reuse(image):
            return self.encode(*self.embed(image), class_only=True).cls
        tokens = reused(self._frozen_key(), image, self._through_frozen)
        count = self.model.num_prefix_tokens
        prefix, patches = tokens[:, :count], tokens[:, count:]
        return self.encode(prefix, patches, class_only=True, first=self._frozen).cls

    def embed(self, image: Tensor) -> tuple[Tensor, Tensor]:
        model = self.model
        patches = model.patch_embed.proj(self.normalise(image)).flatten(2).transpose(1, 2)
        tokens = model.norm_pre(model._pos_embed(model.patch_embed.norm(patches)))
        return tokens[:, : model.num_prefix_tokens], tokens[:, model.num_prefix_tokens :]

    def encode(
        self,
        prefix: Tensor,
        patches: Tensor,
        gate: Tensor | None = None,
        inject: Inject | None = None,
        class_only: bool = False,
        first: int = 0,
    ) -> Encoded:
        """As `TokenBackbone.encode`, for tokens that have passed the blocks before the `first`."""
        count = prefix.shape[1]
        bias = None if gate is None else F.pad(gate, (count, 0))[:, None, None]  # [B, 1, 1, keys]
        attended: dict[int, Tensor] = {}

        def attend(number: int, tokens: Tensor) -> Tensor:
            block = self.model.blocks[number]
            normed = block.norm1(tokens)
            if self.rollout or number == self.depth - 1:
                attended[number] = normed.detach()
            if bias is not None and bias.requires_grad and not normed.requires_grad:
                # CUDA's fused attention fails backward if only its mask needs a gradient, as over
                # frozen blocks. The class token's bias is 0, so adding it changes only that.
                normed = normed + bias[:, 0, :, :1]
            return block.drop_path1(block.ls1(block.attn(normed, attn_mask=bias)))

        def run_block(number: int, tokens: Tensor) -> Tensor:
            block = self.model.blocks[number]
            if inject is None:
                tokens = tokens + attend(number, tokens)
            else:
                tokens = inject(number, tokens, partial(attend, number))
            if class_only and number == self.depth - 1:
                tokens = tokens[:, :count]
            return tokens + block.drop_path2(block.ls2(block.mlp(block.norm2(tokens))))

        tokens = torch.cat([prefix, patches], dim=1)
        for number in range(first, self.depth):
            if self.checkpointing and torch.is_grad_enabled():
                tokens = checkpoint(run_block, number, tokens, use_reentrant=False)
            else:
                tokens = run_block(number, tokens)
        tokens = self.model.norm(tokens)
        return Encoded(
            tokens[:, 0],
            tokens[:, count:],
            lambda: self._class_attention(attended, bias)[:, count:],
        )

    def freeze(self, blocks: int) -> None:
        """Keep the embedding and the first blocks as they are."""
        self._frozen = blocks
        for name, parameter in self.model.named_parameters():
            part, _, rest = name.partition(".")
            if part != "norm" and (part != "blocks" or int(rest.partition(".")[0]) < blocks):
                parameter.requires_grad_(False)

    def before_last_block(self, prefix: Tensor, patches: Tensor) -> tuple[Tensor, Tensor]:
        """The prefix and the patches as they enter the last block."""
        tokens = torch.cat([prefix, patches], dim=1)
        for block in self.model.blocks[:-1]:
            if self.checkpointing and torch.is_grad_enabled():
                tokens = checkpoint(block, tokens, use_reentrant=False)
            else:
                tokens = block(tokens)
        return tokens[:, : prefix.shape[1]], tokens[:, prefix.shape[1] :]

    def last_block(self) -> nn.Module:
        """The last block and the final norm, on joined tokens. Copy it to make a new branch."""
        return nn.Sequential(self.model.blocks[-1], self.model.norm)

    def _through_frozen(self, image: Tensor) -> Tensor:
        return self.model.blocks[: self._frozen](torch.cat(self.embed(image), dim=1))

    def _frozen_key(self) -> tuple[Any, ...]:
        """What the frozen part computes with. Its weights are read again only once they change."""
        later = {
            id(each)
            for part in (self.model.blocks[self._frozen :], self.model.norm)
            for each in part.parameters()
        }
        tensors = [each for each in (*self.parameters(), *self.buffers()) if id(each) not in later]
        state = tuple((each.data_ptr(), each._version) for each in tensors)
        if state not in self._digests or any(each.requires_grad for each in tensors):
            self._digests = {state: digest(tensors)}
        return self._digests[state], repr(self.model.patch_embed), repr(self.model.blocks[0])

    @torch.no_grad()
    def _class_attention(self, attended: dict[int, Tensor], bias: Tensor | None) -> Tensor:
        """[B, tokens], computed again from the blocks' inputs, since attention does not keep it."""
        last = self.depth - 1
        row = self._weights(last, attended[last], bias, queries=1)
        if self.rollout:
            # Abnar and Zuidema: the product over blocks of (attention + identity) / 2.
            row = (row + F.pad(torch.ones_like(row[..., :1]), (0, row.shape[-1] - 1))) / 2
            for number in reversed(range(last)):
                row = (row @ self._weights(number, attended[number], bias) + row) / 2
        return row[:, 0]

    def _weights(
        self, number: int, normed: Tensor, bias: Tensor | None, queries: int | None = None
    ) -> Tensor:
        """[B, queries, tokens]: a block's attention, averaged over its heads."""
        attn = self.model.blocks[number].attn
        query, key, _ = (
            attn.qkv(normed).unflatten(2, (3, attn.num_heads, -1)).permute(2, 0, 3, 1, 4)
        )
        logits = attn.q_norm(query[:, :, :queries]) @ attn.k_norm(key).mT * attn.scale
        return (logits if bias is None else logits + bias).float().softmax(-1).mean(1)


def _unfuse_where_slow(attention: Any, inputs: tuple[Tensor, ...]) -> None:
    """On a CPU in bf16, the fused kernel's backward pass takes several times as long."""
    tokens = inputs[0]
    slow = tokens.is_cpu and torch.is_autocast_enabled("cpu") and torch.is_grad_enabled()
    attention.was_fused = attention.fused_attn
    if slow and tokens.shape[1] <= FEW_TOKENS:
        attention.fused_attn = False


def _restore_kernel(attention: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
    attention.fused_attn = attention.was_fused
