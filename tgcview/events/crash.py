"""What HotSpot's fatal error report (hs_err_pid) says of the cause."""

from tgcview.events.base import Event, Record


class RefusedMemory(Record, frozen=True):
    """The request for native memory that failed, and the limits that might explain it."""

    words: str
    """The JVM's own."""
    size_bytes: int | None = None
    host_bytes: int | None = None
    host_free_bytes: int | None = None
    """With free swap. On Windows, what is left of RAM and the page file together."""
    commit_left_bytes: int | None = None
    """Linux's CommitLimit less Committed_AS. It is a limit only under vm.overcommit_memory=2."""
    address_limit_bytes: int | None = None
    data_limit_bytes: int | None = None
    virtual_bytes: int | None = None
    mappings: int | None = None
    max_mappings: int | None = None
    java_threads: int | None = None
    is_32_bit: bool = False


class CrashReport(Event, frozen=True):
    time_s: float | None
    error: str
    """A signal's name, or the JVM's words."""
    refused: RefusedMemory | None = None
    out_of_memory: bool = False
    """An OutOfMemoryError, under -XX:+CrashOnOutOfMemoryError."""
    sent: bool = False
    """Another process sent the signal."""
    thread: str | None = None
    frame: str | None = None
    """The problematic one, with the letter for its kind: C [libfoo.so+0x1115] parse+0xc."""
    native_frames: tuple[str, ...] = ()
    """Spelled as `frame` is, innermost first."""
    java_methods: tuple[str, ...] = ()
    compiling: str | None = None
    """The method that the crashed thread was compiling: com.shop.Cart::add."""
    stack_free_bytes: int | None = None
    uptime_s: float | None = None
    heap_used_bytes: int | None = None
