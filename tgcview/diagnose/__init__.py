"""The schedule of probes, and consent."""
