data: {use: points}
augment:
  jitter: {use: jitter}
model: {use: net}
losses:
  class: {use: cross_entropy, inputs: [logits, label]}
  triplet: {use: triplet, inputs: [embedding, label]}
train:
  epochs: 3
  precision: fp32
  sampler: {use: shuffle, batch_size: 16}
  optimizer: {use: adamw, lr: 0.03}
  schedule: {use: cosine, warmup: 0.1}
evaluator: {use: classification}
profiles:
  sizable:
    model: {width: 16}
    train: {epochs: 20}
    budget: {sizes: {key: model.width, values: [4, 16, 32, 96]}}
  staged:
    stages:
      head: {freeze: [model.body.*], losses: [class], epochs: 2}
      all: {}
  stateful:
    model: {dropout: 0.2, norm: true}
