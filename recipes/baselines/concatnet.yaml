# ConcatNet: a classifier on the image feature joined to the context feature.
extends: ../base/species.yaml
model:
  late_fusion: {use: concat}
