# Give --data twice, for GeoLifeCLEF 2021 and 2022.
format: 1
title: "DViT, Table 6: methods on three backbones"
seeds: [0, 1, 2]
overrides:
  profiles:
    paper: {model.backbone.name: facebook/vit-mae-huge}
metrics: ["*.top30_error", "*.top1", "*.top5"]
variants:
  ResNet RGB: &resnet
    recipe: baselines/rgb
    model.backbone.name: resnet50.a1_in1k
    profiles: {smoke: {model.backbone.name: test_resnet}}
  ResNet NIR: {<<: *resnet, recipe: baselines/nir}
  ResNet RGB+NIR: {<<: *resnet, recipe: baselines/rgb_nir}
  ResNet ConcatNet: {<<: *resnet, recipe: baselines/concatnet}
  ResNet PriorsNet: {<<: *resnet, recipe: baselines/priorsnet}
  ResNet GeoNet: {<<: *resnet, recipe: baselines/geonet}
  ResNet EnsembleNet: {<<: *resnet, recipe: baselines/ensemblenet}
  ResNet Dynamic MLP: {<<: *resnet, recipe: baselines/dynamic_mlp}
  DenseNet RGB: &densenet
    recipe: baselines/rgb
    model.backbone.name: densenet161.tv_in1k
    profiles: {smoke: {model.backbone.name: densenet121}}
  DenseNet NIR: {<<: *densenet, recipe: baselines/nir}
  DenseNet RGB+NIR: {<<: *densenet, recipe: baselines/rgb_nir}
  DenseNet ConcatNet: {<<: *densenet, recipe: baselines/concatnet}
  DenseNet PriorsNet: {<<: *densenet, recipe: baselines/priorsnet}
  DenseNet GeoNet: {<<: *densenet, recipe: baselines/geonet}
  DenseNet EnsembleNet: {<<: *densenet, recipe: baselines/ensemblenet}
  DenseNet Dynamic MLP: {<<: *densenet, recipe: baselines/dynamic_mlp}
  ViT RGB: {recipe: baselines/rgb}
  ViT NIR: {recipe: baselines/nir}
  ViT RGB+NIR: {recipe: baselines/rgb_nir}
  ViT ConcatNet: {recipe: baselines/concatnet}
  ViT PriorsNet: {recipe: baselines/priorsnet}
  ViT GeoNet: {recipe: baselines/geonet}
  ViT EnsembleNet: {recipe: baselines/ensemblenet}
  ViT Dynamic MLP: {recipe: baselines/dynamic_mlp}
  DViT: {recipe: dvit_daf_b}
