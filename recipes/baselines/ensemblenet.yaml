# EnsembleNet: the product of an image and a context classifier, between which no gradient passes.
# They share batches, and train.clip_norm clips them together. Not checked against its own paper.
extends: ../base/species.yaml
model:
  head: {use: ensemblenet}
losses:
  species: {inputs: [image_logits, label]}
  context: {use: focal, inputs: [context_logits, label]}

sizing:
  sets:
    when: {species: several}
    model: {head: {use: multi_label, context: {width: 256}}}
    losses: {context: {use: multi_label, inputs: [context_logits, label]}}

profiles:
  smoke:
    model: {head: {context: {width: 32, blocks: 1}}}
