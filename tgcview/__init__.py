"""top for a garbage collector."""

__version__ = "0.1.0"
