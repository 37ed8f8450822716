# For data where the environment matters. The differences are from the context alone.
format: 1
title: Ways to fuse image and context
seeds: [0, 1, 2]
metrics: [test.top1, test.top5, val.top1, val.top5]
variants:
  context only: {recipe: baselines/context_only, model.backbone: null}
  most frequent: {recipe: baselines/most_frequent, model.backbone: null, train.epochs: 1}
  image only: {recipe: baselines/rgb_nir}
  ConcatNet: {recipe: baselines/concatnet}
  add: {recipe: baselines/rgb_nir, model.late_fusion: add}
  multiply: {recipe: baselines/rgb_nir, model.late_fusion: multiply}
  GeoNet: {recipe: baselines/geonet}
  PriorsNet: {recipe: baselines/priorsnet}
  EnsembleNet: {recipe: baselines/ensemblenet}
  Dynamic MLP: {recipe: baselines/dynamic_mlp}
  DViT with DAF-A: {recipe: dvit_daf_a}
  DViT with DAF-B: {recipe: dvit_daf_b}
