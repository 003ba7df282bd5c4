"""The stored events and counts of conversations."""
