# AdaFreq selecting by attention rolled out over all blocks, and not by the last block's alone.
extends: ../adafreq.yaml
model:
  backbone: {attention: rollout}
