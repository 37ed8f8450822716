# What the re-identification methods share: data, augmentation, optimiser and protocol.
format: 1
seed: 0
data:
  use: simulated_animals
  size: 112
  context: false # A fusion turns it on, for whichever of place, date and side the photos have.
augment:
  photo:
    use: albumentations
    transforms:
      # Any heading, for half of the photos: animals seen from above point every way.
      Rotate: {limit: 180, p: 0.5}
      # The shift stands for the paper's padding by 10 px of 256, and its random crop.
      Affine: {rotate: [-15, 15], translate_percent: [-0.04, 0.04], p: 1}
      RandomBrightnessContrast: {contrast_limit: 0, p: 0.5}
  contrast: # Apart from brightness, so that each has its own chance.
    use: albumentations
    transforms: {RandomBrightnessContrast: {brightness_limit: 0, p: 0.5}}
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

sizing:
  side_views:
    when: {heading: upright}
    augment: {photo: {transforms: {Rotate: null}}}
    # Thin stripes are gone at 112 px, and only the last blocks look at the animal, not the bush.
    data: {size: 224}
    model: {backbone: {blocks: null, frozen: 10}}
    train: {epochs: 6}
  many_side_views: # These repay a longer training of more blocks, for which the size makes room.
    when: {heading: upright, samples: {from: 2000}, device: cpu}
    augment: {photo: {transforms: {Affine: {scale: [0.85, 1.3]}}}}
    data: {size: 168}
    budget: {sizes: {key: data.size, values: [112, 168, 224]}}
    model: {backbone: {frozen: 6}}
    train: {epochs: 24, optimizer: {groups: {backbone: {lr: 1e-4}}}}
  thousands: {when: {samples: {from: 5000}}, train: {sampler: {batches: 30}}}
  tens_of_thousands: {when: {samples: {from: 15000}}, train: {sampler: {batches: 100}}}
  more: {when: {samples: {from: 50000}}, train: {sampler: {batches: 300}}}
  gpu:
    when: {device: [cuda, mps]}
    data: {size: 224}
    model: {backbone: {blocks: null, frozen: null}}
    train: {epochs: 48, optimizer: {groups: {backbone: {lr: 3e-5}}}}

profiles:
  smoke:
    sized_for: {heading: any}
    data: {size: 64, individuals: 12, photos: 6}
    model:
      backbone: {name: test_vit, weights: random, blocks: null, frozen: null}
    train:
      epochs: 2
      sampler: {identities: 4, per_identity: 2, batches: 3}
      optimizer: {groups: {backbone: {lr: 1e-3}}}
  paper:
    sized_for: {heading: any} # It is the same for every view.
    data: {size: 256}
    augment: {photo: {transforms: {Rotate: null}}}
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
