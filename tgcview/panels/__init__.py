"""One file for each pane: from a Snapshot to the blocks that it shows."""
