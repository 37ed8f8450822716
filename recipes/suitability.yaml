# Habitat suitability for each species, from position and environment: see docs/map.md.
# Chosen on presence records alone, by holding out blocks and halves of regions.
format: 1
seed: 0
data:
  use: simulated_niche
  background: target_group
  reach_km: auto
  thin: cell
  block_km: autocorrelation
  folds: 5
  transfer: true
  val: 0
  test: 0
  few_levels: 12
  imagery: false
  position_km: 10 # The model's files hold no finer position.
  home: true # Position counts only in the climate and region of training.
model:
  use: ensemble
  members:
    kernel: {use: kernel_logistic, penalty: 0.06, position_weight: 3}
    forest: {use: joint_forest, trees: 30, depth: 10, leaf: 12}
    network: {use: niche_network, noise: 1}
    quadratic: {use: quadratic_logistic}
    envelope: {use: envelope}
  # Stiff models carry over to another region or climate, and supple ones do best at home.
  weights: {kernel: 0.5, forest: 1.5, network: 2, quadratic: 1.5, envelope: 2}
  home_weights: {kernel: 2.5, forest: 2, network: 0.5, quadratic: 0.25, envelope: 1}
  refit: true
  sites: 20000
losses:
  presence: {use: presence_background, inputs: [member_logits, present, absent, member_learns]}
train:
  epochs: 6
  sampler: {use: sites, batch_size: 256, batches: 50}
  optimizer: {use: adamw, lr: 6e-3}
  schedule: {use: cosine, warmup: 0.1}
  step: {use: fit}
  precision: fp32
  eval_batch: 2048
evaluator: {use: suitability, draws: 200, position: true}
observers:
  suitability: {use: suitability}
  report: {use: report, untrained: false}

profiles:
  smoke:
    data: {folds: 2}
    model:
      members:
        kernel: {centres: 32}
        forest: {trees: 3, depth: 6}
        network: {width: 16}
    train:
      epochs: 1
      sampler: {batch_size: 32, batches: 3}
    observers: {suitability: {sites: 200}}
  paper: {}
