"""Commands that run studies, by name."""

COMMANDS = {"sweep": "frame_plugins.studies.command:sweep"}
