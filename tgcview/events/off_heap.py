"""Memory outside the Java heap: the parts of the resident size, direct buffers and class loaders."""

from tgcview.events.base import Reading, Record

MAX_LOADER_CLASSES = 40


class ResidentSample(Reading, frozen=True):
    """What the process holds in RAM. The parts are told apart by the shapes of its mappings, so are estimates."""

    total_bytes: int
    file_bytes: int
    """Mapped files and shared memory, apart from the heap."""
    heap_bytes: int | None = None
    code_bytes: int | None = None
    stack_bytes: int | None = None
    swapped_bytes: int = 0


class DirectBuffers(Reading, frozen=True):
    """What ByteBuffer.allocateDirect has taken. A buffer that is garbage counts until it is collected."""

    size_bytes: int
    count: int | None = None
    collections: int | None = None
    """Rises with each collection that can free a buffer."""
    estimated: bool = False
    """With a `count`, the figure may be as old as the latest collection. Without, it holds other memory too."""


class LoaderCount(Record, frozen=True):
    """All the loaders of one class."""

    name: str
    loaders: int
    classes: int
    size_bytes: int | None = None
    """Their metaspace."""


class ClassLoaders(Reading, frozen=True):
    """A loader that is garbage counts until its classes are unloaded."""

    counts: tuple[LoaderCount, ...]
    """The most numerous first, and at most MAX_LOADER_CLASSES."""
    loaders: int
    classes: int
    collections: int | None = None
    """Rises with each collection that can unload classes."""
    since_collection_s: float | None = None
    """The time since the latest of those."""
    freed_loaders: int | None = None
    """The most that one of the latest collections freed."""
