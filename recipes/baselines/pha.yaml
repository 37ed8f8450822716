# PHA: TransReID, with two more passes over the patches that are richest in Haar detail.
extends: transreid.yaml
augment:
  haar: {use: haar_quantise, share: 0.4, step: 5}
model: {use: pha, keep: 0.4}
losses:
  # Each weight is min(0.05 × epoch, 0.5).
  detail_identity: {use: cross_entropy, inputs: [detail_logits, label], weight: 0.5, ramp_epochs: 10}
  detail_triplet: {use: triplet, inputs: [detail_feature, label], weight: 0.5, ramp_epochs: 10}
  quantised_identity:
    {use: cross_entropy, inputs: [quantised_logits, label], weight: 0.5, ramp_epochs: 10}
  quantised_triplet:
    {use: triplet, inputs: [quantised_feature, label], weight: 0.5, ramp_epochs: 10}
  patch_contrast: {use: patch_contrast, inputs: [patches, label]}
