"""Checks of the advice on real JVMs, for docs/findings.md."""
