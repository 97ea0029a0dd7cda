"""Charts, gauges and tables, with no knowledge of garbage collection."""
