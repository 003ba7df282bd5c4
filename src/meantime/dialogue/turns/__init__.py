"""Who is speaking, and which replies are owed."""
