"""Observers, by name."""

OBSERVERS = {
    "report": "frame_plugins.reports.page:Report",
    "tensorboard": "frame_plugins.reports.tensorboard:TensorBoard",
}
