"""Commands, by name."""

COMMANDS: dict[str, str] = {}
