"""Calls by telephone. Each carrier has one file."""
