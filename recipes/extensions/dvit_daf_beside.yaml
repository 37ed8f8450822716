# DViT with DAF and attention reading the same tokens, and both adding to them.
extends: ../dvit_daf_b.yaml
model: {fusion_placement: beside}
