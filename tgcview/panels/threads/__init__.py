"""A real JVM's threads and locks, from /proc and from thread dumps."""
