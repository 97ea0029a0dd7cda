"""The numbered panes for OpenJ9's verbose GC and -Xtgc, which the simulated VM also writes."""
