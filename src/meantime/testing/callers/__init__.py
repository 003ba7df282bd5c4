"""Callers that nobody scripted: they listen, and decide what to do next."""
