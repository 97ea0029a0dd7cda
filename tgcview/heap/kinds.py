"""Which classes are collections and which are their insides, by name."""

import re

PLAIN, COLLECTION, NODE, ARRAY, THREAD_LOCAL_ENTRY, VALUES, TEXT, THREAD_LOCAL = range(8)
"""The compiled loop relies on this order: COLLECTION to THREAD_LOCAL_ENTRY are the parts of a collection."""

JDK = ("java.", "javax.", "jdk.", "sun.", "com.sun.", "com.ibm.", "openj9.")
_LIBRARIES = (
    *("java.util.", "java.lang.ThreadLocal$", "com.google.common.", "com.github.benmanes.caffeine."),
    *("scala.collection.", "kotlin.collections.", "it.unimi.dsi.fastutil.", "org.eclipse.collections."),
    "org.apache.commons.collections",
)
_NODE = re.compile(
    r"(?:Node|Entry|Index|Segment|TreeBin|ValueReference|\$colon\$colon|caffeine\.cache\.[PF][A-Z][A-Za-z]{0,5})$"
)
_COLLECTION = re.compile(
    r"(?:Map|Set|List|Queue|Deque|Vector|Stack|Hashtable|Properties|Cache|Collection|Array|Buffer)(?:\d*|N)$"
    r"|caffeine\.cache\.[SW][SIW][A-Z]*$"
)
_VALUES = frozenset(f"{name}[]" for name in "boolean byte char short int long float double".split())
_BY_NAME = {
    **dict.fromkeys(("java.lang.String", "java.lang.StringBuilder", "java.lang.StringBuffer"), TEXT),
    "java.lang.ThreadLocal$ThreadLocalMap$Entry": THREAD_LOCAL_ENTRY,
    **dict.fromkeys(_VALUES, VALUES),
}


def kind_of(name: str, extends: str = "") -> int:
    """A subclass, such as the usual LinkedHashMap with a bound, is of its superclass's kind."""
    if extends and ".Abstract" not in extends and kind_of(extends) in (COLLECTION, THREAD_LOCAL):
        return kind_of(extends)
    if name in _BY_NAME:
        return _BY_NAME[name]
    if name.endswith("[]"):
        return ARRAY
    if name.endswith("ThreadLocal"):
        return THREAD_LOCAL
    if name.startswith(_LIBRARIES):
        return NODE if _NODE.search(name) else COLLECTION if _COLLECTION.search(name) else PLAIN
    return PLAIN
