"""HotSpot's logging options, for the release at hand."""

from tgcview.events.vm import VmInfo

_BEFORE_JAVA_9 = {
    "gc*": "-XX:+PrintGCDetails -XX:+PrintGCCause",
    "gc+heap": "-XX:+PrintGCDetails",
    "gc+heap=info": "-XX:+PrintGCDetails",
    "gc+phases=info": "-XX:+PrintGCDetails",
    "gc+phases=debug": "-XX:+PrintGCDetails -XX:+PrintReferenceGC",
    "gc*,gc+phases=debug": "-XX:+PrintGCDetails -XX:+PrintReferenceGC",
    "gc+tlab=debug": "-XX:+PrintTLAB",
    "gc+age=trace": "-XX:+PrintTenuringDistribution",
    "safepoint": "-XX:+PrintGCApplicationStoppedTime",
    "safepoint=info": "-XX:+PrintGCApplicationStoppedTime",
}


def before_java_9(vm: VmInfo | None, selection: str) -> str | None:
    """What stands for this -Xlog selection, if the JVM has no -Xlog."""
    return _BEFORE_JAVA_9.get(selection) if vm and vm.before_java_9 else None


def log_option(vm: VmInfo | None, selection: str) -> str:
    return before_java_9(vm, selection) or f"-Xlog:{selection}"
