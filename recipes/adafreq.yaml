# AdaFreq: a second pass over the high frequencies of the patches that the first pass attends to.
# The default view is an edge map, as in the authors' code. Its σ, weights and reduction suit a short
# fine-tune, in which the paper's own do harm (see docs/results.md), and leave the equilibrium loss
# little effect. `paper` has the paper's equations and values, and the σ of the authors' code. Its
# summed loss grows with the batch size.
extends: base/reid.yaml
augment:
  frequency: {use: fft_mix, sigma: 16, area: [0, 0.5], amplitude: 0.0078, magnitude: true}
model:
  view: rgb_hf
  selector: {use: attention_topk, keep: 0.5}
losses:
  view_identity: {use: cross_entropy, inputs: [view_logits, label], weight: 0.3}
  view_triplet: {use: triplet, inputs: [view_feature, label], weight: 0.05}
  equilibrium:
    {use: equilibrium, inputs: [tokens, view_tokens, present], weight: 0.1, reduction: mean}

sizing:
  side_views: # An animal in its habitat fills less than half of the photo.
    when: {heading: upright}
    model: {selector: {keep: 0.3}}

profiles:
  paper:
    augment: {frequency: {sigma: 70, amplitude: null, magnitude: false}}
    losses: {view_identity: {weight: 1}, view_triplet: {weight: 1}, equilibrium: {reduction: sum}}
  # Where the authors' released code differs from their paper: --profile paper,authors
  authors:
    augment:
      photo: {transforms: {Affine: {rotate: 0}, RandomBrightnessContrast: null}}
      contrast: null
      frequency: {use: released_mix}
    model:
      use: adafreq_released
      backbone: {stride: 12, norm_eps: 1e-6}
      selector: {use: attention_topk, keep: 0.5}
    train: {optimizer: {lr: 0.01, groups: {bias: {match: "*.bias", lr: 0.02}}}}
    losses:
      identity: {weight: 0.9}
      view_identity: {weight: 0.1}
      triplet: {weight: 0.7}
      view_triplet: {weight: 0.2}
