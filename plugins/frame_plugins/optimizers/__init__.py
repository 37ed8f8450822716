"""Optimizers and schedules, by name."""

OPTIMIZERS = {
    "sgd": "frame_plugins.optimizers.descent:sgd",
    "adam": "frame_plugins.optimizers.descent:adam",
    "adamw": "frame_plugins.optimizers.descent:adamw",
}

SCHEDULES = {
    "cosine": "frame_plugins.optimizers.schedules:Cosine",
    "steps": "frame_plugins.optimizers.schedules:Steps",
    "exponential": "frame_plugins.optimizers.schedules:Exponential",
}
