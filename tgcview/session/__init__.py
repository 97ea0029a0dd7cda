"""From a request to a running source and its Snapshots."""
