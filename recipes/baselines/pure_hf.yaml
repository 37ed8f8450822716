# Pure HF: a second pass over every patch of the high-pass image, with no mixing.
extends: ../base/reid.yaml
augment:
  frequency: {use: fft_highpass, sigma: 70}
model:
  view: rgb_hf
losses:
  view_identity: {use: cross_entropy, inputs: [view_logits, label]}
  view_triplet: {use: triplet, inputs: [view_feature, label]}
