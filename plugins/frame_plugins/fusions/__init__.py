"""Fusions, by name."""

FUSIONS = {
    "concat": "frame_plugins.fusions.simple:Concat",
    "add": "frame_plugins.fusions.simple:Add",
    "multiply": "frame_plugins.fusions.simple:Multiply",
    "dynamic_mlp": "frame_plugins.fusions.dynamic_mlp:DynamicMLP",
    "daf_a": "frame_plugins.fusions.daf:DAFA",
    "daf_b": "frame_plugins.fusions.daf:DAFB",
}
