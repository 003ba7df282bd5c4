"""What becomes of a tool's result: it is produced, filtered and cut to size."""
