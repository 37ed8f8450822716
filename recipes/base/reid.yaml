# What the re-identification methods share: data, augmentation, optimiser and protocol.
format: 1
seed: 0
data: {use: simulated_animals, size: 112}
augment:
  photo:
    use: albumentations
    transforms:
      # Any heading, for half of the photos: animals seen from above point every way.
      Rotate: {limit: 180, p: 0.5}
      Affine: {rotate: [-15, 15], translate_percent: [-0.04, 0.04], p: 1}
      RandomBrightnessContrast: {p: 0.5}
model:
  use: two_pass
  backbone: {use: timm, name: facebook/dinov2-small, blocks: 8, frozen: 5}
losses:
  identity: {use: cross_entropy, inputs: [logits, label]}
  triplet: {use: triplet, inputs: [feature, label]}
train:
  epochs: 12
  sampler: {use: pk, identities: 8, per_identity: 4, batches: 10}
  optimizer:
    use: adamw
    lr: 1e-3
    groups:
      backbone: {lr: 3e-4}
  schedule: {use: cosine, warmup: 0.1}
evaluator: {use: retrieval}
observers:
  report: {use: report}

profiles:
  smoke:
    data: {size: 64, individuals: 12, photos: 6}
    model:
      backbone: {name: test_vit, weights: random, blocks: null, frozen: null}
    train:
      epochs: 2
      sampler: {identities: 4, per_identity: 2, batches: 3}
      optimizer: {groups: {backbone: {lr: 1e-3}}}
  paper:
    data: {size: 256}
    augment:
      photo: {transforms: {Rotate: null}}
    model:
      backbone: {name: google/vit-base-patch16-224, blocks: null, frozen: null, drop_path: 0.1}
    train:
      epochs: 150
      sampler: {batches: null}
      optimizer:
        use: sgd
        lr: 1e-3
        weight_decay: 1e-4
        groups:
          backbone: null
          bias: {match: "*.bias", lr: 2e-3, weight_decay: 1e-4}
      schedule: {warmup: 0.0333} # 5 epochs
