# AdaFreq with no μ to tune: each photo keeps the patches that hold a set share of its attention.
extends: ../adafreq.yaml
model:
  selector: {use: attention_share, share: 0.7, most: 0.75}
