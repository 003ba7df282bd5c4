"""Scores an agent on tasks, with a simulated caller and a model that is not scripted."""
