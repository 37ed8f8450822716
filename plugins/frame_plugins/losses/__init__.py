"""Losses, by name."""

LOSSES = {
    "cross_entropy": "frame_plugins.losses.classification:CrossEntropy",
    "focal": "frame_plugins.losses.classification:Focal",
    "triplet": "frame_plugins.losses.triplet:Triplet",
    "equilibrium": "frame_plugins.losses.equilibrium:Equilibrium",
}
