# The paper's data is GeoLifeCLEF 2022. Its Tables 7 and 8 differ in nothing else.
format: 1
title: "DViT, Table 8: the validation set"
seeds: [0, 1, 2]
overrides:
  profiles:
    paper: {model.backbone.name: facebook/vit-mae-huge}
metrics: [val.top1, val.top30, val.precision, val.recall]
variants:
  ResNet RGB+NIR: &resnet
    recipe: baselines/rgb_nir
    model.backbone.name: resnet50.a1_in1k
    profiles: {smoke: {model.backbone.name: test_resnet}}
  ResNet Dynamic MLP: {<<: *resnet, recipe: baselines/dynamic_mlp}
  DenseNet RGB+NIR: &densenet
    recipe: baselines/rgb_nir
    model.backbone.name: densenet161.tv_in1k
    profiles: {smoke: {model.backbone.name: densenet121}}
  DenseNet Dynamic MLP: {<<: *densenet, recipe: baselines/dynamic_mlp}
  ViT RGB+NIR: {recipe: baselines/rgb_nir}
  ViT Dynamic MLP: {recipe: baselines/dynamic_mlp}
  DViT: {recipe: dvit_daf_b}
