# RotTrans: rotated copies of the patch grid must identify too, and agree with the original.
extends: ../base/reid.yaml
model: {use: rottrans, copies: 4, degrees: 10}
losses:
  identity: {weight: 0.5}
  rotated_identity:
    {use: each_part, loss: cross_entropy, inputs: [rotated_logits, label], weight: 0.5}
  rotated_triplet: {use: each_part, loss: triplet, inputs: [rotated_features, label]}
  same_feature: {use: equilibrium, inputs: [feature, mean_rotated_feature], reduction: mean}
  same_logits: {use: equilibrium, inputs: [logits, mean_rotated_logits], reduction: mean}
