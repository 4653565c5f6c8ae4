"""Running one kernel on several runs at once, in vector registers."""
