"""The model that follows a script."""
