# Suitability with imagery: the network is DViT with DAF-B, and takes any selector or fusion.
extends: suitability.yaml
# One held-out split, since each fold would train a ViT of its own.
data:
  use: simulated_species
  imagery: true
  patch: 48
  size: 84
  block_km: null
  folds: 0
  transfer: false
  val: 0.15
  test: 0.15
augment:
  patch:
    use: albumentations
    transforms:
      D4: {p: 1}
model:
  members:
    network:
      use: multi_branch
      backbone: {use: timm, name: facebook/dinov2-small, blocks: 6, frozen: 4}
      selector: {use: learnable, keep: 0.25, speed: 200, explore: 0.4}
      block_fusion: {use: daf_b, rank: 16}
  weights: {network: 6}
  home_weights: {network: 4}
train:
  epochs: 7
  sampler: {batch_size: 32, batches: 40}
  optimizer:
    lr: 5e-4
    groups:
      backbone: {lr: 1e-4}
  clip_norm: 1
  eval_batch: 32

sizing:
  # Where the tiles lie apart and are small, a patch of 48 would often run off them.
  tiny_tiles: {when: {patch_room: {from: 0}}, data: {patch: 16}}
  small_tiles: {when: {patch_room: {from: 32}}, data: {patch: 32}}
  large_tiles: {when: {patch_room: {from: 48}}, data: {patch: 48}}

profiles:
  smoke:
    data: {patch: 64, size: 64, observations: 200, folds: 0}
    model:
      members:
        network:
          width: null
          backbone: {name: test_vit, weights: random, blocks: 2, frozen: null}
          context: {width: 32, blocks: 1}
          block_fusion: {rank: 8}
    train:
      sampler: {batch_size: 8}
    observers: {suitability: {sites: 100}}
