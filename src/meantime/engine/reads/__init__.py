"""Runs lookups, and stops a sweep of fruitless ones."""
