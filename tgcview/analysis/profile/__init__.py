"""Sampled stacks, added up in bounded memory: who allocates, and where the time goes."""
