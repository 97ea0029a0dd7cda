"""The panes that only the simulated VM fills."""
