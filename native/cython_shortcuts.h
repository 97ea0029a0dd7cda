/* Faster ways to two things that the compiled modules do a hundred times for each pause. The results are Python's own.
 * hatch_build.py includes this in Cython's output, and puts READ_ATTRIBUTE where that reads an attribute by name.
 */
#include <structmember.h>

/* Most strings that differ do so in their first letter. A compact string ends in a NUL, so an empty one has one too. */
static inline int compare_strings(PyObject *one, PyObject *other) {
    if (PyUnicode_CheckExact(one) && PyUnicode_CheckExact(other) && PyUnicode_IS_COMPACT_ASCII(one) &&
        PyUnicode_IS_COMPACT_ASCII(other)) {
        Py_UCS1 first = *(Py_UCS1 *)((PyASCIIObject *)one + 1), second = *(Py_UCS1 *)((PyASCIIObject *)other + 1);
        if (first != second) return first < second ? -1 : 1;
    }
    return PyUnicode_Compare(one, other);
}
#define PyUnicode_Compare compare_strings

#ifdef Py_GIL_DISABLED
#define READ_ATTRIBUTE PyObject_GetAttr
#else

/* Records keep their fields in slots. As in Python's interpreter, each place in the code that reads one remembers the
 * slot's offset for the last class that it saw. That is ten times faster than looking it up.
 */
typedef struct {
    unsigned int class_version; /* Python gives a class a new one whenever it changes. 0 is none. */
    unsigned int offset;        /* 0 if the attribute is not a slot. */
} SlotCache;

static void find_slot(PyTypeObject *type, PyObject *name, SlotCache *cache) {
    PyObject *found = _PyType_Lookup(type, name);
    *cache = (SlotCache){type->tp_version_tag, 0};
    if (cache->class_version && type->tp_getattro == PyObject_GenericGetAttr && found &&
        Py_IS_TYPE(found, &PyMemberDescr_Type) && PyType_IsSubtype(type, PyDescr_TYPE(found))) {
        PyMemberDef *member = ((PyMemberDescrObject *)found)->d_member;
        if (member->type == T_OBJECT_EX && !(member->flags & PY_AUDIT_READ)) cache->offset = member->offset;
    }
}

static __attribute__((noinline)) PyObject *look_up(PyObject *object, PyObject *name, SlotCache *cache) {
    PyTypeObject *type = Py_TYPE(object);
    if (!cache->class_version || cache->class_version != type->tp_version_tag) find_slot(type, name, cache);
    PyObject *value = cache->offset ? *(PyObject **)((char *)object + cache->offset) : NULL;
    return value ? Py_NewRef(value) : PyObject_GetAttr(object, name);
}

static __attribute__((noinline)) PyObject *read_attribute(PyObject *object, PyObject *name, SlotCache *cache) {
    if (cache->offset && cache->class_version == Py_TYPE(object)->tp_version_tag) {
        PyObject *value = *(PyObject **)((char *)object + cache->offset);
        if (value) return Py_NewRef(value);
    }
    return look_up(object, name, cache);
}

#define READ_ATTRIBUTE(object, name) ({ static SlotCache cache; read_attribute(object, name, &cache); })
#endif
