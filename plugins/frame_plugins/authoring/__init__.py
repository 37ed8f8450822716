"""Commands for the authors of plugins, by name."""

COMMANDS = {"new-plugin": "frame_plugins.authoring.new_plugin:new_plugin"}
