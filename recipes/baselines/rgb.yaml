# The colour image alone.
extends: ../base/species.yaml
model:
  branches: [rgb]
