# CAL: attention maps that must identify better than random ones.
extends: ../base/reid_resnet.yaml
model: {use: cal, maps: 8}
losses:
  triplet: {margin: 0.3}
  effect: {use: cross_entropy, inputs: [effect, label]}

profiles:
  paper:
    train:
      epochs: 160
      optimizer: {lr: 2e-4}
      schedule: {at: [0.25, 0.5, 0.75], warmup: 0.0625} # Every 40 epochs, and 10.
