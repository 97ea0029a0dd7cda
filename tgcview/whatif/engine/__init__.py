"""Fits a workload to a real log, and runs it under other settings."""
