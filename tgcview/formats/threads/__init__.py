"""Thread dumps: HotSpot's and OpenJ9's `Thread.print` and `jstack`, and the threads of a javacore."""
