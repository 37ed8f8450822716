# The best that the parts make for species, chosen on validation data: see docs/methods.md.
extends: dvit_daf_b.yaml
model:
  head: {use: ensemblenet, context_weight: 0.5, context: {blocks: 2, dropout: 0.3}}
  test_views: turns_and_mirrors
losses:
  species: {inputs: [image_logits, label]}
  context: {use: cross_entropy, inputs: [context_logits, label]}
train:
  optimizer:
    groups:
      context: {match: model.head.context.*, lr: 2e-3}

profiles:
  paper:
    train: {optimizer: {groups: null}}
