"""Token selectors, by name."""

SELECTORS = {
    "attention_topk": "frame_plugins.selectors.attention:AttentionTopK",
    "learnable": "frame_plugins.selectors.learnable:Learnable",
    "random": "frame_plugins.selectors.masks:Random",
    "block": "frame_plugins.selectors.masks:Block",
    "grid": "frame_plugins.selectors.masks:Lattice",
}
