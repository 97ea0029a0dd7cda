"""The roots that a VM holds apart from its threads."""

import numpy as np

from tgcview.ti.heap import Scan
from tgcview.vm.heap.batch import Groups, JavaClass, Member, Shape
from tgcview.vm.heap.objects import Array
from tgcview.vm.threads import Program, Thread

_LOADER = Shape(Member(JavaClass.LOCK, 32), Member(JavaClass.CLASS_LOADER, 96, (None, 0)))
_LOADED_CLASSES = 480
"""As many as a JVM has when it reaches `main`."""


def load_classes(thread: Thread, local: int) -> Program:
    """Make class, loader and string-table roots from the start-up table held in this local."""
    objects, spare = thread.objects, local + 1
    groups = Groups(_LOADER, 1)
    groups.store(None, np.array([spare]), np.array([0]), member=1)
    yield groups.batch(0.0)

    loader, entries = thread.locals.rows[[spare]], thread.array(local)[:_LOADED_CLASSES]
    objects.store(loader.item(), np.array([0]), thread.locals.rows[[local]])
    names, classes = (objects.slots[objects.slot_start[entries] + field] for field in (0, 1))
    held: dict[Scan, Array] = {
        Scan.CLASS_LOADERS: loader,
        Scan.JNI_GLOBAL: loader,
        Scan.CLASSES: classes,
        Scan.VM_CLASS_SLOTS: classes[: len(JavaClass)],
        Scan.STRING_TABLE: names,
    }
    for kind, rows in held.items():
        objects.new_roots(len(rows), kind).rows[:] = rows
    thread.locals.rows[[local, spare]] = 0
