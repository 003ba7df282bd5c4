"""What the adapters for voice frameworks have in common."""
