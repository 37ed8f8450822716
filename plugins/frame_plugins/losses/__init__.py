"""Losses, by name."""

LOSSES = {
    "cross_entropy": "frame_plugins.losses.classification:CrossEntropy",
    "arcface": "frame_plugins.losses.arcface:ArcFace",
    "focal": "frame_plugins.losses.classification:Focal",
    "presence": "frame_plugins.losses.presence:Presence",
    "tally": "frame_plugins.losses.tally:Tally",
    "triplet": "frame_plugins.losses.triplet:Triplet",
    "equilibrium": "frame_plugins.losses.equilibrium:Equilibrium",
    "squared_error": "frame_plugins.losses.squared_error:SquaredError",
    "weighted_triplet": "frame_plugins.losses.weighted_triplet:WeightedTriplet",
    "centre": "frame_plugins.losses.centre:Centre",
    "each_part": "frame_plugins.losses.each_part:EachPart",
    "patch_contrast": "frame_plugins.losses.contrast:PatchContrast",
    "two_way_contrast": "frame_plugins.losses.contrast:TwoWayContrast",
    "domain_scatter": "frame_plugins.losses.domains:DomainScatter",
    "domain_shuffle": "frame_plugins.losses.domains:DomainShuffle",
}
