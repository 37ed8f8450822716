"""Species at points. `base` is what the layouts share."""
