"""Training steps, by name."""

STEPS: dict[str, str] = {}
