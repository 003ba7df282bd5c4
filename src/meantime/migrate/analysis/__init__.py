"""Works out what a program does, without running it."""
