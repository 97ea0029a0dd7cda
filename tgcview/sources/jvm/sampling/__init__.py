"""Samples who allocates and what runs in a live JVM, a few seconds at a time."""
