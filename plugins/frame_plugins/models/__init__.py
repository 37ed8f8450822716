"""Models and their heads, by name."""

MODELS = {
    "two_pass": "frame_plugins.models.two_pass:TwoPass",
    "multi_branch": "frame_plugins.models.multi_branch:MultiBranch",
}

HEADS = {
    "linear": "frame_plugins.models.heads:Linear",
}
