"""Samplers, by name."""

SAMPLERS = {
    "pk": "frame_plugins.samplers.pk:PK",
    "shuffle": "frame_plugins.samplers.shuffle:Shuffle",
}
