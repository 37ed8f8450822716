"""Who is this animal? A catalogue of individuals, and the commands that use it."""

COMMANDS = {
    "enroll": "frame_plugins.catalog.commands:enroll",
    "identify": "frame_plugins.catalog.commands:identify",
    "confirm": "frame_plugins.catalog.commands:confirm",
    "reembed": "frame_plugins.catalog.commands:reembed",
    "rename": "frame_plugins.catalog.commands:rename",
    "merge": "frame_plugins.catalog.commands:merge",
    "undo": "frame_plugins.catalog.commands:undo",
    "sightings": "frame_plugins.catalog.commands:sightings",
}
