"""Builds tgcview as one executable, and as a folder."""
