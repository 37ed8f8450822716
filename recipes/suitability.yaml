# Habitat suitability for each species, from position and environment: see docs/map.md.
# Chosen by spatial cross-validation on presence records alone.
format: 1
seed: 0
data:
  use: simulated_niche
  background: target_group
  folds: 5
  val: 0
  test: 0
  few_levels: 12
  imagery: false
  position_km: 10 # The model's files hold no finer position.
  home: true # Position counts only in the climate and region of training.
model:
  use: ensemble
  members:
    kernel: {use: kernel_logistic}
    forest: {use: joint_forest}
    network: {use: niche_network}
  weights: {kernel: 2}
losses:
  presence: {use: presence_background, inputs: [member_logits, present, absent, member_learns]}
train:
  epochs: 6
  sampler: {use: sites, batch_size: 256, batches: 50}
  optimizer: {use: adamw, lr: 6e-3}
  schedule: {use: cosine, warmup: 0.1}
  step: {use: fit}
  precision: fp32
  eval_batch: 512
evaluator: {use: suitability}
observers:
  suitability: {use: suitability}
  report: {use: report, untrained: false}

profiles:
  smoke:
    data: {folds: 2}
    model:
      members:
        kernel: {centres: 32}
        forest: {trees: 3}
        network: {width: 16}
    train:
      epochs: 1
      sampler: {batch_size: 32, batches: 3}
    observers: {suitability: {sites: 200}}
  paper: {}
