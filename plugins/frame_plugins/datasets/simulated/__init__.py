"""The data that a recipe runs on when it is given none."""
