"""Both jobs at work, on data that comes with the package."""
