"""Live JVMs: finding them, and watching them without harm."""
