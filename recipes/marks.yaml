# Learn descriptors for the points that a describer finds: see docs/matching.md. `frame learn` runs
# this on a catalogue, and the describer `learnt` puts the result into an identification recipe.
format: 1
seed: 0
data:
  use: point_pairs
  locator: salient # A catalogue has its own masks.
  describer: {use: sift}
  clue: {use: votes, describer: points}
augment:
  vary: {use: vary_pairs}
model:
  use: point_net
  backbone: {use: small_cnn}
losses:
  points: {use: point_contrast, inputs: [embedding, partner_embedding, label]}
train:
  epochs: 20
  sampler: {use: shuffle, batch_size: 256, batches: 50, unlabelled: true}
  optimizer: {use: adamw, lr: 4e-3, weight_decay: 0.05}
  schedule: {use: cosine, warmup: 0.05}
  eval_batch: 512
evaluator: {use: point_matching}

profiles:
  lines: # For thin pale stripes, on upright animals.
    data:
      describer: {use: lines}
      clue: {neighbours: 24, width: 32, read: 256, place: 0.24, strict: false}
  smoke:
    data: {locator: null, individuals: 4, describer: {points: 60}, clue: {shortlist: 5}}
    model: {backbone: {filters: 6}}
    train: {epochs: 2, sampler: {batch_size: 32, batches: 10}}
