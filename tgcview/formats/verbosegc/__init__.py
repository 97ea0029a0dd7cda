"""OpenJ9's verbose GC XML, from the Java 6 form to today's."""
