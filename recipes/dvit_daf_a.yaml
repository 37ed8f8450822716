# DViT with DAF-A: a learned quarter of the patches, with the environment fused into every block.
extends: base/species.yaml
# It reads so few patches that it can choose among more than the baselines see, in less time.
data: {patch: 64, size: 112}
model:
  selector: {use: learnable, keep: 0.25, speed: 200, explore: 0.4, smooth: 1}
  block_fusion: {use: daf_a, rank: 16}
  context: {position_frequency: 2}
train:
  optimizer:
    groups:
      head: {lr: 2e-3} # The fusions in the blocks diverge at this rate.

sizing:
  # This recipe's own patch outranks its parent's rules, so they stand here again.
  tiny_tiles: {when: {patch_room: {from: 0}}, data: {patch: 16}}
  small_tiles: {when: {patch_room: {from: 32}}, data: {patch: 32}}
  large_tiles: {when: {patch_room: {from: 48}}, data: {patch: 64}}
  gpu: {when: {device: [cuda, mps]}, data: {size: 224}}

profiles:
  smoke:
    model: {block_fusion: {rank: 8}}
  paper:
    model:
      selector: {speed: 14, smooth: null} # SGD squares the speed, which gives the 200 of Adam.
      block_fusion: {rank: 64}
      context: {position_frequency: null}
