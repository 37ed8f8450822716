# PriorsNet: the image's probabilities times a prior on presence, with no gradient between them.
# They share batches, and train.clip_norm clips them together. Unlike the original, it has no date
# or photographer term, and no uniform background points.
extends: ../base/species.yaml
model:
  head: {use: priorsnet}
losses:
  species: {inputs: [image_logits, label]}
  # A batch is a shuffled draw of training contexts, so it serves as the background too.
  prior: {use: presence, inputs: [context_logits, context_logits, label]}

sizing:
  sets:
    when: {species: several}
    model: {head: {use: multi_label, context: {width: 256}}}
    losses: {prior: {use: multi_label, inputs: [context_logits, label]}}

profiles:
  smoke:
    model: {head: {context: {width: 32, blocks: 1}}}
