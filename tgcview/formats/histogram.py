"""A class histogram, as HotSpot's and OpenJ9's GC.class_histogram print it."""

import heapq
import re

from tgcview.errors import TgcviewError
from tgcview.events.vm import ClassCount, ClassHistogram

MAX_CLASSES = 2000
_ROW = re.compile(r"^[ \t]*\d+:?[ \t]+(\d{1,20})[ \t]+(\d{1,20})[ \t]+(\S[^\r\n]*)", re.MULTILINE)
_MODULE = re.compile(r" \([\w.$]+(?:@[^\s()]*)?\)$")
"""From Java 9 on, HotSpot names a class's module after it. The class's own name may have spaces."""
_TOTAL = re.compile(r"^[ \t]*Total[ \t]+(\d{1,20})[ \t]+(\d{1,20})[ \t\r]*$", re.MULTILINE)
_PRIMITIVES = {
    "B": "byte",
    "C": "char",
    "D": "double",
    "F": "float",
    "I": "int",
    "J": "long",
    "S": "short",
    "Z": "boolean",
}


def read_histogram(text: str, time_s: float, *, live_only: bool) -> ClassHistogram:
    """Classes of one name from several loaders are added up."""
    total = _TOTAL.search(text)
    if total is None:
        said = "it was cut short" if _ROW.search(text) else text.strip().partition("\n")[0][:200] or "nothing"
        raise TgcviewError(f"The JVM gave no whole class histogram ({said}). Try again.")
    counts: dict[str, tuple[int, int]] = {}
    has_modules = "class name (module)" in text
    for row in _ROW.finditer(text, endpos=total.start()):
        written = row[3].rstrip()
        name = source_name(_MODULE.sub("", written) if has_modules else written)
        objects, size = counts.get(name, (0, 0))
        counts[name] = (objects + int(row[1]), size + int(row[2]))
    largest = heapq.nlargest(MAX_CLASSES, counts.items(), key=lambda item: item[1][1])
    classes = tuple(ClassCount(name, objects, size) for name, (objects, size) in largest)
    return ClassHistogram(time_s, classes, int(total[1]), int(total[2]), live_only)


def source_name(name: str) -> str:
    """`[[I` is `int[][]`, and `[Ljava.lang.String;` is `java.lang.String[]`."""
    element = name.lstrip("[")
    depth = len(name) - len(element)
    if depth:
        element = _PRIMITIVES.get(element) or element.removeprefix("L").removesuffix(";")
    return element + "[]" * depth
