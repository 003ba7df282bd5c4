"""What the caller hears: playback, the claim guard and waiting lines."""
