"""What a JVM allocates before the application starts: 1.4 MB of garbage, and 435 KB in 11,300 objects that it keeps."""

import numpy as np

from tgcview.vm.execution.code import Method
from tgcview.vm.heap import boot
from tgcview.vm.heap.batch import Groups, JavaClass, Member, Shape, array_bytes, reference_array
from tgcview.vm.threads import Program, Thread, ThreadSpec

_ENTRIES = 2825
_TABLE = 0
_SCRATCH = Shape(Member(JavaClass.BYTE_ARRAY, 1024))
_SCRATCH_OBJECTS = 1400
_ENTRY = Shape(
    Member(JavaClass.BYTE_ARRAY, 0),
    Member(JavaClass.STRING, 24, (0,)),
    Member(JavaClass.CLASS_DATA, 40),
    Member(JavaClass.MAP_NODE, 24, (1, 2, None)),
)


def _start(thread: Thread) -> Program:
    yield reference_array(_TABLE, _ENTRIES)
    entries = Groups(_ENTRY, _ENTRIES)
    entries.sizes[:, 0] = array_bytes(thread.random.integers(8, 93, _ENTRIES))
    entries.store(_TABLE, np.arange(_ENTRIES), np.arange(_ENTRIES), member=3)
    yield entries.batch(0.0)
    yield from boot.load_classes(thread, _TABLE)
    yield Groups(_SCRATCH, _SCRATCH_OBJECTS).batch(0.0)


MAIN = ThreadSpec("main", _start, (), loop=(Method("java/lang/System", "initialize", "()V"),))
