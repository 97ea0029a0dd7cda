"""HotSpot's unified logging (-Xlog:gc*), from Java 11 on."""
