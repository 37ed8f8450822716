# DViT with AdaFreq's second pass: the kept patches of the colour image are read again as an edge
# map, and the equilibrium loss pulls the two readings together. The weights are AdaFreq's.
extends: ../dvit_daf_b.yaml
augment:
  frequency: {use: fft_mix, sigma: 16, area: [0, 0.5], amplitude: 0.0078, magnitude: true}
model: {view: rgb_hf}
losses:
  view_species: {use: focal, inputs: [view_logits, label], weight: 0.3}
  equilibrium:
    {use: equilibrium, inputs: [tokens, view_tokens, present], weight: 0.1, reduction: mean}
