"""Takes a JVM's lines out of what log services export: JSON, CSV and a container runtime's records."""
