# What the species methods share: data, augmentation, optimiser and protocol.
format: 1
seed: 0
data:
  use: simulated_species
  patch: 48
  size: 84
  position_km: 10 # The model's files hold no finer position. 0 asks for exact positions.
  secret: false # Only simulated data has this key, so --data drops it.
augment:
  patch:
    use: albumentations
    transforms:
      D4: {p: 1}
model:
  use: multi_branch
  branches: [rgb, nir]
  backbone: {use: timm, name: facebook/dinov2-small, blocks: 6, frozen: 4}
losses:
  species: {use: focal, inputs: [logits, label]} # The paper gives no γ or α.
train:
  epochs: 7
  sampler: {use: shuffle, batch_size: 32, batches: 40}
  optimizer:
    use: adamw
    lr: 5e-4
    groups:
      backbone: {lr: 1e-4}
  schedule: {use: cosine, warmup: 0.1}
  clip_norm: 1
evaluator: {use: classification}
observers:
  report: {use: report}

sizing:
  sets:
    when: {species: several} # At each site, as in GeoLifeCLEF from 2023 on.
    model: {head: {use: multi_label}}
    losses: {species: {use: multi_label, inputs: [logits, label]}}
    evaluator: {use: species_sets}
  # Where the tiles lie apart and are small, a patch of 48 would often run off them.
  tiny_tiles: {when: {patch_room: {from: 0}}, data: {patch: 16}}
  small_tiles: {when: {patch_room: {from: 32}}, data: {patch: 32}}
  large_tiles: {when: {patch_room: {from: 48}}, data: {patch: 48}}
  tens_of_thousands: {when: {samples: {from: 10000}}, train: {sampler: {batches: 120}}}
  more: {when: {samples: {from: 30000}}, train: {sampler: {batches: 400}}}
  hundreds_of_thousands: {when: {samples: {from: 100000}}, train: {sampler: {batches: 1200}}}
  gpu:
    when: {device: [cuda, mps]}
    data: {size: 224}
    model: {backbone: {blocks: null, frozen: null}}
    train: {epochs: 21, optimizer: {groups: {backbone: {lr: 3e-5}}}}

profiles:
  smoke:
    data: {patch: 64, size: 64, observations: 200}
    model:
      backbone: {name: test_vit, weights: random, blocks: 2, frozen: null}
      context: {width: 32, blocks: 1}
    train:
      epochs: 2
      sampler: {batch_size: 8, batches: 3}
      optimizer: {groups: {backbone: {lr: 1e-3}}}
  paper:
    data: {patch: 224, size: 224}
    augment:
      patch:
        transforms:
          # The paper's random crop and rotation, reflected at the border.
          Affine: {rotate: [-45, 45], translate_percent: [-0.07, 0.07], border_mode: 2, p: 1}
          RandomBrightnessContrast: {brightness_limit: 0.1, contrast_limit: 0.1, p: 0.5}
    model:
      backbone: {name: facebook/vit-mae-base, blocks: null, frozen: null}
    train:
      epochs: 800
      sampler: {batch_size: 128, batches: null}
      accumulate: 4
      optimizer: {use: sgd, lr: 0.0024, groups: null}
      # The paper gives the factor and no period. At each epoch it would leave under 1% of the rate
      # after 90 epochs, while the mask explores until epoch 320. This leaves 19% then.
      schedule: {use: exponential, factor: 0.95, every: 10, warmup: 0}
      clip_norm: null
