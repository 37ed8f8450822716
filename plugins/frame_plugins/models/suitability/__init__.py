"""Models of habitat suitability: an ensemble, its members, and the rivals."""

MODELS = {
    "ensemble": "frame_plugins.models.suitability.ensemble:Ensemble",
    "niche_network": "frame_plugins.models.suitability.network:NicheNetwork",
    "kernel_logistic": "frame_plugins.models.suitability.kernel:KernelLogistic",
    "quadratic_logistic": "frame_plugins.models.suitability.quadratic:QuadraticLogistic",
    "envelope": "frame_plugins.models.suitability.envelope:Envelope",
    "joint_forest": "frame_plugins.models.suitability.forest:JointForest",
    "balanced_forest": "frame_plugins.models.suitability.balanced_forest:BalancedForest",
    "maxent": "frame_plugins.models.suitability.maxent:Maxent",
}
