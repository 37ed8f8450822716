# What each idea adds to a describer that learns. Give --data a catalogue or named photos, and add
# --profile lines for thin stripes. The last three rows are AdaFreq's, with its own components.
format: 1
title: Learning the marks, idea by idea
recipe: marks
seeds: [0, 1, 2]
metrics: [test.point_rank1]
variants:
  untrained: {train.epochs: 0}
  no varied copies: {augment.vary: null}
  marks: {}
  high-frequency view: &second_view
    augment.frequency: {use: fft_highpass, sigma: 16}
    model.view: rgb_hf
    losses.view: {use: point_contrast, inputs: [view_embedding, partner_embedding, label], weight: 0.3}
  mixed view: &mixed
    <<: *second_view
    augment.frequency: {use: fft_mix, sigma: 16}
  with equilibrium:
    <<: *mixed
    # Vectors of unit length differ by little in each of their numbers, so the weight is high.
    losses.equilibrium: {use: equilibrium, inputs: [embedding, view_embedding], weight: 30, reduction: mean}
