"""HotSpot's GC logs before Java 9: the output of -Xloggc, -verbose:gc and the -XX:+Print options."""
