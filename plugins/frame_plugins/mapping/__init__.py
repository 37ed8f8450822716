"""Commands, by name."""

COMMANDS = {"map": "frame_plugins.mapping.command:draw_map"}
