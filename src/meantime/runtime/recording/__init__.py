"""Records conversations to files."""
