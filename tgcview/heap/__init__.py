"""Object graphs: dominators, holders and growth. It does no I/O, and does not know where a graph came from."""
