# For `frame search`. The rivals also get the waves of position that DViT's own tuning found, and
# Dynamic MLP gets its faster classifier. Add data.position_km=0 for a study area of one city.
format: 1
title: DViT against rivals that are tuned as often
seeds: [0, 1, 2]
overrides: {model.context.position_frequency: 2}
metrics: [test.top1, test.top5, val.top1, val.top5]
choose_by: val.top5
stop_early: false
variants:
  Dynamic MLP:
    recipe: baselines/dynamic_mlp
    train.optimizer.groups.head.lr: 2e-3
    search: {train.optimizer.groups.backbone.lr: [1e-4, 3e-4]}
  DViT:
    recipe: dvit_daf_b
    search: {train.optimizer.groups.backbone.lr: [1e-4, 3e-4]}
  context only:
    recipe: baselines/context_only
    search: {train.optimizer.lr: [5e-4, 2e-3]}
