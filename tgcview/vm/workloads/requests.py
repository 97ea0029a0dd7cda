"""The request that every workload serves: about 1 KB in five objects."""

import numpy as np

from tgcview.vm.execution.code import Call, Method
from tgcview.vm.heap.batch import Groups, JavaClass, Member, Shape, array_bytes
from tgcview.vm.heap.objects import Array
from tgcview.vm.threads import Thread
from tgcview.vm.workloads.library import CONCAT, GET_CHARS, NEXT_INT

REQUESTS_PER_MB = 1024
MEMBERS = (
    Member(JavaClass.LONG_ARRAY, 72),
    Member(JavaClass.BYTE_ARRAY, 0),
    Member(JavaClass.BYTE_ARRAY, 24),
    Member(JavaClass.STRING, 24, (2,)),
    Member(JavaClass.REQUEST, 24, (1, 3, 0, None)),
)
BODY, REQUEST = 1, 4
PLAIN = Shape(*MEMBERS)
_BODY_BYTES = array_bytes(np.arange(256, 256 + 1150, dtype=np.int32))


def new_request(class_name: str) -> Call:
    """The constructor that allocates the members."""
    constructor = Method(class_name, "<init>", "(Ljava/util/SplittableRandom;)V")
    return Call(constructor, 20, 0, NEXT_INT, BODY, NEXT_INT, Call(CONCAT, 30, 2, GET_CHARS, 3), REQUEST)


def requests(thread: Thread, count: int, shape: Shape = PLAIN) -> Groups:
    """`shape` starts with the request's members."""
    groups = Groups(shape, count)
    groups.sizes[:, BODY] = _BODY_BYTES[below(thread, len(_BODY_BYTES), count)]
    return groups


def below(thread: Thread, bound: int, count: int) -> Array:
    """Random integers. On short arrays this is several times faster than `Generator.integers`."""
    return (thread.random.random(count) * bound).astype(np.intp)


def every(period: int, first: int, count: int) -> Array:
    """Which of `count` requests have a number that `period` divides, when the first has number `first`."""
    return np.arange(-first % period, count, period)
