"""Memory outside the heap: its parts, and what piles up there."""
