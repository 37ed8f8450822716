"""Commands that apply a trained run, by name."""

COMMANDS = {
    "embed": "frame_plugins.commands.embed:embed",
    "export": "frame_plugins.commands.export:export",
    "predict": "frame_plugins.commands.predict:predict",
}
