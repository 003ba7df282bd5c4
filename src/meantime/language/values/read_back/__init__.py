"""Finds a read-back's values in what the agent said."""
