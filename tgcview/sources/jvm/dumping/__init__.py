"""Takes a heap dump of a live JVM, where there is room for it, and leaves nothing behind."""
