"""The object table, and walks over it."""
