# For `frame search`. As in the paper, all of an ImageNet ViT trains. It is a small one, for a CPU.
format: 1
title: AdaFreq against a ViT that is tuned as often
seeds: [0, 1, 2]
overrides:
  data: {size: 112, val: 0.2}
  model.backbone: {name: vit_tiny_patch16_224.augreg_in21k_ft_in1k, blocks: null, frozen: null}
  train: {epochs: 20, optimizer: {lr: 1e-2}}
  profiles:
    smoke: {model.backbone.name: test_vit, data.size: 64, train.epochs: 1}
metrics: [test.mAP, "test.across_*_mAP"]
search:
  train.optimizer.groups.backbone.lr: [1e-4, 3e-4]
stop_early: false
variants:
  ViT: {recipe: baselines/vit}
  AdaFreq: {recipe: adafreq}
