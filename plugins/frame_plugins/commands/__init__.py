"""Commands that apply a trained run, by name."""

COMMANDS = {
    "embed": "frame_plugins.commands.embed:embed",
    "predict": "frame_plugins.commands.predict:predict",
}
