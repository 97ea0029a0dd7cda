"""Class loaders, counted by their class: from HotSpot's VM.classloader_stats, and from a javacore's rows."""

import re
from collections import Counter

from tgcview.errors import TgcviewError
from tgcview.events.off_heap import MAX_LOADER_CLASSES, ClassLoaders, LoaderCount

BOOT = "boot loader"
_MAX_NAMES = 10_000
_STATS_ROW = re.compile(
    r"^(?:(?:0x[0-9a-f]{1,16} +){3}| +)(\d{1,10}) +(\d{1,20}) +\d{1,20} +(\S[^\r\n]{0,300})", re.M
)
_STATS_END = re.compile(r"^Total = \d", re.M)
_JAVACORE_LOADER = re.compile(r"Loader (.{1,300}?)\(0x")
_JAVACORE_CLASSES = re.compile(r"classes (\d{1,10})$", re.A)
_SMALLEST_CHUNK = 1024
_WORD = 8


class LoaderTally:
    def __init__(self) -> None:
        self.loaders: Counter[str] = Counter()
        self.classes: Counter[str] = Counter()
        self.sizes: Counter[str] = Counter()
        self._name: str | None = None

    def add_loader(self, name: str) -> None:
        self._name = name if name in self.loaders or len(self.loaders) < _MAX_NAMES else "others"
        self.loaders[self._name] += 1

    def add_classes(self, count: int, size_bytes: int = 0) -> None:
        """To the latest loader."""
        if self._name:
            self.classes[self._name] += count
            self.sizes[self._name] += size_bytes

    def add_javacore_row(self, tag: str, text: str) -> None:
        if tag == "2CLTEXTCLLOADER":
            self._name = None
            if found := _JAVACORE_LOADER.search(text):
                self.add_loader(BOOT if found[1] == "*System*" else found[1].replace("/", "."))
        elif tag == "3CLNMBRLOADEDCL" and (found := _JAVACORE_CLASSES.search(text)):
            self.add_classes(int(found[1]))

    def reading(self, time_s: float, size_unit: int = 1) -> ClassLoaders:
        names = sorted(self.loaders, key=lambda name: (-self.loaders[name], -self.classes[name], name))
        sized = self.sizes.total() > 0
        counts = tuple(
            LoaderCount(
                name, self.loaders[name], self.classes[name], self.sizes[name] * size_unit if sized else None
            )
            for name in names[:MAX_LOADER_CLASSES]
        )
        return ClassLoaders(time_s, counts, self.loaders.total(), self.classes.total())


def read_loader_stats(text: str, time_s: float) -> ClassLoaders:
    tally, in_words = LoaderTally(), False
    for row in _STATS_ROW.finditer(text):
        name, size = row[3].strip(), int(row[2])
        # A row such as "+ hidden classes" belongs to the loader above it.
        if not name.startswith("+"):
            tally.add_loader(BOOT if name == "<boot class loader>" else name)
        tally.add_classes(int(row[1]), size)
        # Java 17 prints words where the others print bytes.
        in_words |= size % _SMALLEST_CHUNK > 0
    if not tally.loaders or not _STATS_END.search(text):
        said = text.strip().partition("\n")[0][:200] or "nothing"
        raise TgcviewError(f"The JVM gave no whole list of its class loaders. It said: {said}")
    return tally.reading(time_s, _WORD if in_words else 1)
