"""Plans faults, injects them, and shrinks the lists that fail."""
