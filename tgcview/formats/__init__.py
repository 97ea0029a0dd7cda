"""Bytes to events, with no I/O: `inflate`, `lines`, `wrapping`, then a format from `table`."""
