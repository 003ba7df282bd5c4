"""Searching conversations by their words, with each database's own full-text index."""
