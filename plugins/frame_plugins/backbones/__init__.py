"""Backbones, by name."""

BACKBONES = {
    "timm": "frame_plugins.backbones.timm_models:timm_backbone",
    "resnet": "frame_plugins.backbones.resnet:ResNet",
    "clip": "frame_plugins.backbones.clip:Clip",
    "small_cnn": "frame_plugins.backbones.small_cnn:SmallCNN",
}
