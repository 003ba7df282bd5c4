"""What the runtime needs from a model, an interpreter and an observer."""
