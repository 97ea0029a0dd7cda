"""HotSpot's fatal error reports (hs_err_pid)."""

import re
from collections.abc import Iterable

from tgcview.formats.base import Dump

BANNERS = ("# A fatal error has been detected by the Java", "# There is insufficient memory for the Java")
FIRST_PART = re.compile(r"-{15}  (?:S U M M A R Y|T H R E A D|P R O C E S S)")
_BANNER = re.compile(b"|".join(each.encode() for each in BANNERS))
_LOGGED = re.compile(r"GC\(\d+\) |\[gc[ ,\]]|\[(?:Full )?GC ")


def is_crash_report(head: bytes) -> bool:
    """A JVM also prints the banner alone. That, and a whole report after a GC log, are left to the grammars."""
    if not (banner := _BANNER.search(head)):
        return False
    before, after = (part.decode(errors="replace") for part in (head[: banner.start()], head[banner.end() :]))
    return bool(FIRST_PART.search(after)) and not _LOGGED.search(before)


def read_crash_report(lines: Iterable[str]) -> Dump:
    from tgcview.formats.hs_err.report import report_of
    from tgcview.formats.hs_err.rows import Rows

    rows, banners, problems = Rows(), 0, []
    for number, line in enumerate(lines, 1):
        banners += line.strip().startswith(BANNERS)
        if banners == 1:
            rows.add(line)
        elif banners:
            problems.append((number, "another crash report starts here; give each as a file of its own"))
            break
    return report_of(rows, problems)
