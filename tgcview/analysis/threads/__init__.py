"""Samples and dumps of threads to a summary, and to the culprits `deadlock`, `lock`, `cpu` and `threads`."""
