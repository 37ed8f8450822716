# The best that the parts make for species, chosen on validation data: see docs/methods.md.
# Powers that sum to 1 curb overconfidence: the first guess's mean probability is near its accuracy.
extends: baselines/dynamic_mlp.yaml
model:
  late_fusion: {embeddings: normed}
  context: {position_frequency: 2}
  head:
    use: ensemblenet
    image_weight: 0.33
    context_weight: 0.67
    context: {blocks: 2, dropout: 0.3, position_frequency: 2}
losses:
  species: {inputs: [image_logits, label]}
  context: {use: cross_entropy, inputs: [context_logits, label]}
train:
  optimizer:
    groups:
      context: {match: model.head.context.*, lr: 2e-3}

sizing:
  sets:
    when: {species: several}
    model: {head: {use: multi_label, context: {blocks: 2, dropout: 0.3, position_frequency: 2}}}
    losses: {context: {use: multi_label, inputs: [context_logits, label]}}

profiles:
  paper:
    train: {optimizer: {groups: null}}
