"""The error, the thread and the frames of a crash report."""

import re
from itertools import pairwise

from tgcview.events.crash import CrashReport, RefusedMemory
from tgcview.formats.hs_err.rows import Rows

_MAX_ERROR = 200
_SIGNAL = re.compile(r"((?:SIG|EXCEPTION_)[A-Z_0-9]{1,40}) \(0x")
_INTERNAL = re.compile(r"Internal Error \((?:[^()]*[/\\])?([^()]{0,100})\)")
_OUT_OF_MEMORY = "fatal error: OutOfMemory encountered: "
_JAVA_FRAME = re.compile(r"[jJA] +(?:\d+%? +)?(?:(?:[cC][12]|jvmci) +)?([^\s(]{1,300})\(")
_NOT_A_MESSAGE = ("JRE version", "Possible ", "Java VM")


def cause_of(rows: Rows, time_s: float | None, uptime_s: float | None, used_bytes: int | None) -> CrashReport:
    banner = rows.banner
    said = [text for text in banner[1:4] if text and not text.startswith(_NOT_A_MESSAGE)]
    refused = _refused(rows, said) if banner and "insufficient memory" in banner[0] else None
    thrown = next((text.removeprefix(_OUT_OF_MEMORY) for text in said if _OUT_OF_MEMORY in text), None)
    frame = next((text for label, text in pairwise(banner) if label == "Problematic frame:"), "")
    methods = (_JAVA_FRAME.match(text) for text in rows.parts.get("java") or rows.parts.get("native") or ())
    task = re.search(r"(\S{1,300}::\S{1,100}) ", " ".join(rows.parts.get("compiling", ())))
    return CrashReport(
        time_s,
        "insufficient native memory" if refused else (thrown or _error(said))[:_MAX_ERROR],
        refused,
        bool(thrown),
        any("sent by kill" in text for text in said) or bool(rows.find("siginfo", r"\((SI_USER|SI_TKILL)")),
        rows.find("Current thread", r'"(.{1,200})" ') or rows.find("Current thread", r"\): +(\w{1,40})"),
        _plain(frame) or None,
        tuple(map(_plain, rows.parts.get("native", ()))),
        tuple(found[1] for found in methods if found),
        task[1] if task else None,
        rows.size("Stack", "free space="),
        uptime_s,
        used_bytes,
    )


def _error(said: list[str]) -> str:
    """Java 8 gives an error of its own as a signal named INVALID."""
    first = said[0] if said else "fatal error"
    if signal := _SIGNAL.match(first):
        return signal[1]
    place = _INTERNAL.match(first)
    return (said[1] if len(said) > 1 else "internal error") + (f" ({place[1]})" if place else "")


def _plain(frame: str) -> str:
    return " ".join(frame.split())[: 2 * _MAX_ERROR]


def _refused(rows: Rows, said: list[str]) -> RefusedMemory:
    words = said[0][:_MAX_ERROR] if said else ""
    size = re.search(r"(\d{1,19}) bytes", words, re.ASCII)
    free = rows.size("MemAvailable") or rows.size("Memory", r"physical \d+[kM] ?\(")
    free = free and free + (rows.size("Memory", r"swap \d+k\(") or 0)
    page_file = rows.size("TotalPageFile size", "AvailPageFile size ")
    limit, committed = rows.size("CommitLimit"), rows.size("Committed_AS")
    most = rows.find("/proc/sys/vm/max_map_count", r": *(\d{1,12})$") or next(
        iter(rows.parts.get("max_map_count", ())), ""
    )
    return RefusedMemory(
        words,
        int(size[1]) if size else None,
        rows.size("Memory", "physical "),
        free if page_file is None else page_file,
        limit - committed if limit and committed else None,
        rows.size("rlimit", r"\bAS "),
        rows.size("rlimit", r"\bDATA "),
        rows.size("Virtual Size"),
        rows.number("Total number of mappings") or rows.mappings or None,
        int(most) if re.fullmatch(r"[0-9]{1,12}", most) else None,
        rows.java_threads or None,
        any(
            text.startswith("Java VM:") and "64-Bit" not in text and " VM " in text[8:]
            for text in rows.banner
        ),
    )
