"""Photos of individuals. `base` is what the layouts share."""
