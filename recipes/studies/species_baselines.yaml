format: 1
title: DViT and its baselines
seeds: [0, 1, 2]
metrics: [test.top1, test.top5, val.top1, val.top5]
variants:
  most frequent: {recipe: baselines/most_frequent, model.backbone: null, train.epochs: 1}
  context only: {recipe: baselines/context_only, model.backbone: null}
  RGB: {recipe: baselines/rgb}
  NIR: {recipe: baselines/nir}
  RGB+NIR: {recipe: baselines/rgb_nir}
  ConcatNet: {recipe: baselines/concatnet}
  GeoNet: {recipe: baselines/geonet}
  PriorsNet: {recipe: baselines/priorsnet}
  EnsembleNet: {recipe: baselines/ensemblenet}
  Dynamic MLP: {recipe: baselines/dynamic_mlp}
  DViT with DAF-A: {recipe: dvit_daf_a}
  DViT with DAF-B: {recipe: dvit_daf_b}
