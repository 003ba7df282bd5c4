"""One run of a scenario: the caller, the scripted model and virtual time."""
