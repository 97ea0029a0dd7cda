"""A class histogram, as HotSpot's and OpenJ9's GC.class_histogram print it."""

import heapq
import re
from typing import Literal

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.vm import ClassCount, ClassHistogram

MAX_CLASSES = 2000
HEADER = re.compile(r"num +(?:#instances +#bytes|(object count) +total size) +class name")
_MAX_ROWS, _MAX_LINE, _MAX_PROBLEMS = 500_000, 1000, 20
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
    """A live JVM's answer."""
    if not _TOTAL.search(text):
        said = "it was cut short" if _ROW.search(text) else text.strip().partition("\n")[0][:200] or "nothing"
        raise TgcviewError(f"The JVM gave no whole class histogram ({said}). Try again.")
    return _histogram(text, time_s, live_only)


def is_live_only(title: str) -> bool | None:
    """From the line of a GC log that announces a histogram."""
    return True if "(after full" in title else False if "(before full" in title else None


class HistogramReader:
    """Finds histograms among other lines. Their `time_s` is 0."""

    def __init__(self) -> None:
        self.found: list[ClassHistogram] = []
        self.problems: list[tuple[int, str]] = []
        self.family: Literal["hotspot", "openj9"] = "hotspot"
        self._lines: list[str] = []
        self._number = 0
        self._previous = ""
        self._live_only: bool | None = None

    def read_line(self, number: int, line: str) -> bool:
        text, previous = line.strip()[:_MAX_LINE], self._previous
        self._previous = text or previous
        if header := HEADER.match(text):
            self.finish()
            self._lines, self._number, self.family = [text], number, "openj9" if header[1] else "hotspot"
            # HotSpot's jcmd names the process first, and collects unless it is told not to.
            self._live_only = (not header[1] and previous.endswith(":") and previous[:-1].isdigit()) or None
            return True
        if not self._lines:
            return False
        is_total = bool(_TOTAL.match(text))
        if own := is_total or not text.strip("-") or bool(_ROW.match(text)):
            self._lines += [text] if is_total or len(self._lines) < _MAX_ROWS else []
        if is_total or not own:
            self.finish()
        return own

    def finish(self) -> None:
        text, self._lines = "\n".join(self._lines), []
        if text and (histogram := _histogram(text, 0, self._live_only)).classes:
            self.found.append(without_arrays(histogram)[0] if self.family == "openj9" else histogram)
        elif text and len(self.problems) < _MAX_PROBLEMS:
            self.problems.append((self._number, "the class histogram has no rows"))


def _histogram(text: str, time_s: float, live_only: bool | None) -> ClassHistogram:
    """Classes of one name from several loaders are added up."""
    total = _TOTAL.search(text)
    counts: dict[str, tuple[int, int]] = {}
    has_modules = "class name (module)" in text
    for row in _ROW.finditer(text, endpos=total.start() if total else len(text)):
        written = row[3].rstrip()
        name = source_name(_MODULE.sub("", written) if has_modules else written)
        objects, size = counts.get(name, (0, 0))
        counts[name] = (objects + int(row[1]), size + int(row[2]))
    largest = heapq.nlargest(MAX_CLASSES, counts.items(), key=lambda item: item[1][1])
    classes = tuple(ClassCount(name, objects, size) for name, (objects, size) in largest)
    if total:
        return ClassHistogram(time_s, classes, int(total[1]), int(total[2]), live_only)
    objects, size = (sum(each[n] for each in counts.values()) for n in (0, 1))
    return ClassHistogram(time_s, classes, objects, size, live_only, whole=False)


def without_arrays(whole: ClassHistogram) -> tuple[ClassHistogram, list[ClassCount]]:
    """OpenJ9 multiplies a class's count by the size of the first instance it meets, which for arrays is no size."""
    arrays = sorted((row for row in whole.classes if row.name.endswith("[]")), key=lambda row: -row.objects)
    sized = replace(
        whole,
        classes=tuple(row for row in whole.classes if not row.name.endswith("[]")),
        total_objects=whole.total_objects - sum(row.objects for row in arrays),
        total_bytes=whole.total_bytes - sum(row.size_bytes for row in arrays),
    )
    return sized, arrays


def source_name(name: str) -> str:
    """`[[I` is `int[][]`, and `[Ljava.lang.String;` is `java.lang.String[]`."""
    element = name.lstrip("[")
    depth = len(name) - len(element)
    if depth:
        element = _PRIMITIVES.get(element) or element.removeprefix("L").removesuffix(";")
    return element + "[]" * depth
