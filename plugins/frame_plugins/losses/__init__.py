"""Losses, by name."""

LOSSES = {
    "cross_entropy": "frame_plugins.losses.classification:CrossEntropy",
    "multi_label": "frame_plugins.losses.multi_label:MultiLabel",
    "arcface": "frame_plugins.losses.arcface:ArcFace",
    "focal": "frame_plugins.losses.classification:Focal",
    "presence": "frame_plugins.losses.presence:Presence",
    "tally": "frame_plugins.losses.tally:Tally",
    "triplet": "frame_wildlife.nn:Triplet",
    "equilibrium": "frame_plugins.losses.equilibrium:Equilibrium",
    "squared_error": "frame_plugins.losses.squared_error:SquaredError",
    "weighted_triplet": "frame_plugins.losses.weighted_triplet:WeightedTriplet",
    "centre": "frame_plugins.losses.centre:Centre",
    "each_part": "frame_plugins.losses.each_part:EachPart",
    "patch_contrast": "frame_plugins.losses.contrast:PatchContrast",
    "instance_contrast": "frame_plugins.losses.instance_contrast:InstanceContrast",
    "two_way_contrast": "frame_plugins.losses.contrast:TwoWayContrast",
    "domain_scatter": "frame_wildlife.nn:DomainScatter",
    "domain_shuffle": "frame_wildlife.nn:DomainShuffle",
    "presence_background": "frame_plugins.losses.presence_background:PresenceBackground",
    "point_contrast": "frame_plugins.losses.contrast:PointContrast",
}
