"""The heap's use in a javacore's GC history, whose rows run from the newest to the oldest."""

import re

from tgcview.events.gc_history import GcHistory

_TENURE = re.compile(r" end: .*?newspace=\d{1,20}/[1-9]\d{0,19} oldspace=(\d{1,20})/(\d{1,20}) ", re.A)
_GLOBAL = re.compile(r"GlobalGC end: .*?memory=(\d{1,20})/(\d{1,20})", re.A)
_MAX_ROW = 500


class JavacoreHistory:
    def __init__(self) -> None:
        self._latest: int | None = None
        self._previous: int | None = None
        self._after_global: int | None = None

    def add_row(self, text: str) -> None:
        if self._after_global is not None:
            return
        if found := _TENURE.search(text[:_MAX_ROW]):
            self._previous = _used(found)
            self._latest = self._previous if self._latest is None else self._latest
        elif found := _GLOBAL.search(text[:_MAX_ROW]):
            # This row counts the empty survivor space as in use. The one written just after it has tenure alone.
            self._after_global = _used(found) if self._previous is None else self._previous

    def event(self, time_s: float | None) -> GcHistory | None:
        if time_s is None or (self._latest is None and self._after_global is None):
            return None
        return GcHistory(time_s, self._latest, self._after_global)


def _used(found: re.Match[str]) -> int:
    return max(0, int(found[2]) - int(found[1]))
