"""The names of the VM's classes and of their fields."""

from tgcview.ti import heap
from tgcview.vm.heap.batch import JavaClass

FILLER = 0
"""The class number of an abandoned object. Its row stays, as dark matter, until a collection drops it."""

_NAMED = {
    JavaClass.OBJECT_ARRAY: heap.JavaClass("java.lang.Object[]"),
    JavaClass.BYTE_ARRAY: heap.JavaClass("byte[]"),
    JavaClass.LONG_ARRAY: heap.JavaClass("long[]"),
    JavaClass.STRING: heap.JavaClass("java.lang.String", ("value",)),
    JavaClass.INTEGER: heap.JavaClass("java.lang.Integer"),
    JavaClass.MAP_NODE: heap.JavaClass("java.util.HashMap$Node", ("key", "value", "next")),
    JavaClass.CLASS_DATA: heap.JavaClass("java.lang.Class"),
    JavaClass.REQUEST: heap.JavaClass("Load$Request", ("body", "path", "timings", "previous")),
    JavaClass.ARRAY_LIST: heap.JavaClass("java.util.ArrayList", ("elementData",)),
    JavaClass.CLASS_LOADER: heap.JavaClass("java.lang.ClassLoader", ("classes", "lock")),
    JavaClass.LOCK: heap.JavaClass("java.util.concurrent.locks.ReentrantLock$NonfairSync"),
    JavaClass.SOFT_REFERENCE: heap.JavaClass("java.lang.ref.SoftReference", ("referent",)),
    JavaClass.WEAK_REFERENCE: heap.JavaClass("java.lang.ref.WeakReference", ("referent",)),
    JavaClass.FINALIZABLE: heap.JavaClass("shop.ImageFile"),
}
CLASSES = (heap.JavaClass("(dark matter)"), *(_NAMED[member] for member in JavaClass))
"""By the numbers in the object table."""
