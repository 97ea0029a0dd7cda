"""Bytes to events, with no I/O."""
