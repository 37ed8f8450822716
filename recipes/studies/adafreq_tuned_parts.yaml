# The paper's Table 4 in the setting of `adafreq_tuned`, at the rate that both of its methods chose.
format: 1
title: AdaFreq's parts, with all of an ImageNet ViT in training
recipe: adafreq
seeds: [0, 1, 2]
overrides:
  data: {size: 112, val: 0.2}
  model.backbone: {name: vit_tiny_patch16_224.augreg_in21k_ft_in1k, blocks: null, frozen: null}
  train: {epochs: 20, optimizer: {lr: 1e-2, groups: {backbone: {lr: 3e-4}}}}
  profiles:
    smoke: {model.backbone.name: test_vit, data.size: 64, train.epochs: 1}
metrics: [test.mAP, "test.across_*_mAP"]
variants:
  ViT: {recipe: baselines/vit}
  pure high frequency: {recipe: baselines/pure_hf}
  with mixed augmentation: {model.selector: null, losses.equilibrium.weight: 0}
  with selection: {losses.equilibrium.weight: 0}
  with equilibrium: {}
