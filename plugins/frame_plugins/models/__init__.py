"""Models, by name."""

from frame_plugins.models import suitability

MODELS = {
    "two_pass": "frame_plugins.models.host:TwoPass",
    "multi_branch": "frame_plugins.models.host:Host",
    "context_only": "frame_plugins.models.context_only:ContextOnly",
    "most_frequent": "frame_plugins.models.most_frequent:MostFrequent",
    "adafreq_released": "frame_plugins.models.adafreq_released:AdaFreqReleased",
    "transreid": "frame_plugins.models.transreid:TransReID",
    "pha": "frame_plugins.models.pha:PHA",
    "rottrans": "frame_plugins.models.rottrans:RotTrans",
    "cal": "frame_plugins.models.cal:CAL",
    "clip_reid": "frame_plugins.models.clip_reid:ClipReID",
    "unireid": "frame_plugins.models.unireid:UniReID",
    **suitability.MODELS,
    "point_net": "frame_plugins.models.point_net:PointNet",
}
