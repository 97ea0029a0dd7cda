"""Files, folders and pipes: what is open, and which run each piece belongs to."""
