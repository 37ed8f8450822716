"""Commands, by name. Each imports its job when it runs, so that `--help` stays quick."""

from frame_plugins.commands import app, authoring, catalog, recapture, studies, trained

_MODULES = (trained, studies, app, catalog, recapture, authoring)
COMMANDS = {name: command for module in _MODULES for name, command in module.COMMANDS.items()}
