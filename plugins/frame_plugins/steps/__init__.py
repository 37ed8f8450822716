"""Training steps, by name."""

STEPS = {
    "metabin": "frame_plugins.steps.metabin:MetaBIN",
    "weight_average": "frame_plugins.steps.averaging:WeightAverage",
    "fit": "frame_plugins.steps.fit:Fit",
}
