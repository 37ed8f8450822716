"""Backbones, by name."""

BACKBONES = {
    "timm": "frame_plugins.backbones.timm_models:timm_backbone",
}
