# The near-infrared image alone.
extends: ../base/species.yaml
model:
  branches: [nir]
