"""Retrains the default interpreter. It is not part of the wheel."""
