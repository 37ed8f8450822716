# The down-sampled random forest, with the background, folds and measures of `suitability`.
extends: ../suitability.yaml
data: {home: false}
model:
  members:
    kernel: null
    network: null
    quadratic: null
    envelope: null
    forest: {use: balanced_forest, trees: 40} # For each fold.
  weights: null
  home_weights: null
  refit: false
  sites: null
  position: false
losses: null
# Each row of a batch passes through thousands of trees.
train: &fit {epochs: 0, sampler: null, optimizer: null, schedule: null, eval_batch: 256}

profiles:
  smoke:
    model:
      members: {kernel: null, network: null, forest: {depth: null}}
    train: *fit
