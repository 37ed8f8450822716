# DViT with DAF ahead of attention. `model.fusion_blocks` limits it to some blocks.
extends: ../dvit_daf_b.yaml
model: {fusion_placement: before}
