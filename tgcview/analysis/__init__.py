"""Events to an immutable Snapshot."""
