"""Training steps, by name."""

STEPS = {
    "metabin": "frame_plugins.steps.metabin:MetaBIN",
}
