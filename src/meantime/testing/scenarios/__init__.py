"""The scenario format, its loading, and its conversion from recordings."""
