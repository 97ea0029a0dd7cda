"""-Xtgc text to records."""
