# DViT with DAF-B, whose matrices depend on the image as well as the environment.
extends: dvit_daf_a.yaml
model:
  block_fusion: {use: daf_b}
