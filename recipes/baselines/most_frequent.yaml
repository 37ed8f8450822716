# The most frequent species, whatever the observation: what any model must beat. It runs in one
# process.
extends: ../base/species.yaml
data: {size: 8} # The images go unused, but still decide which observations are kept.
augment: null
model: {use: most_frequent}
losses:
  species: {use: tally, inputs: [counts, label]}
# One pass counts each row once. Larger batches would repeat a few rows to fill the last.
train: &count
  epochs: 1
  sampler: {batch_size: 1, batches: null}
  accumulate: 1
  optimizer: {use: sgd, lr: 1, momentum: 0, groups: null}
  schedule: null
  clip_norm: null
  precision: fp32

sizing:
  sets:
    when: {species: several}
    # That head starts at each species' share of the sites, and no rate moves it from there.
    model: {use: context_only, head: {use: multi_label}}
    losses: {species: {use: multi_label, inputs: [logits, label]}}
    train: {epochs: 0}

profiles:
  smoke: &no_network
    data: {size: 8}
    augment: null
    train: *count
  paper: *no_network
