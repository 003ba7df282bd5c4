"""What the process does for writes, whether or not their call is still there."""
