# The ViT baseline: AdaFreq's first pass alone.
extends: ../base/reid.yaml
