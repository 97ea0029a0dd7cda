"""Bytes to events, with no I/O. `table` lists the formats."""
