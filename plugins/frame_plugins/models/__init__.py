"""Models, by name."""

MODELS = {
    "two_pass": "frame_plugins.models.two_pass:TwoPass",
    "multi_branch": "frame_plugins.models.multi_branch:MultiBranch",
    "context_only": "frame_plugins.models.context_only:ContextOnly",
    "most_frequent": "frame_plugins.models.most_frequent:MostFrequent",
    "transreid": "frame_plugins.models.transreid:TransReID",
    "pha": "frame_plugins.models.pha:PHA",
    "rottrans": "frame_plugins.models.rottrans:RotTrans",
    "cal": "frame_plugins.models.cal:CAL",
    "clip_reid": "frame_plugins.models.clip_reid:ClipReID",
    "unireid": "frame_plugins.models.unireid:UniReID",
    "ensemble": "frame_plugins.models.suitability.ensemble:Ensemble",
    "niche_network": "frame_plugins.models.suitability.network:NicheNetwork",
    "kernel_logistic": "frame_plugins.models.suitability.kernel:KernelLogistic",
    "joint_forest": "frame_plugins.models.suitability.forest:JointForest",
    "balanced_forest": "frame_plugins.models.suitability.balanced_forest:BalancedForest",
    "maxent": "frame_plugins.models.suitability.maxent:Maxent",
    "point_net": "frame_plugins.models.point_net:PointNet",
}
