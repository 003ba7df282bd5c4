"""Ringing a caller to tell them an outcome that they missed."""
