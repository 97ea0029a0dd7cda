"""crash: HotSpot died of a signal or an internal error. Running out of memory belongs to heap-exhausted."""

import re

from tgcview import units
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.events.crash import CrashReport
from tgcview.events.frames import site_of

_LIBRARY = re.compile(r"C \[([^\]+]+)[^\]]*\]")
_SYSTEM = re.compile(
    r"lib(?:c|pthread|m|dl|gcc_s|stdc\+\+|jli|system_\w+)[.-]|ld-|(?i:ntdll|kernel|msvcr|ucrt|vcrun)"
)
_GC_THREAD = re.compile(r"GC|G1 |ZWorker|ZDriver|XWorker|Shenandoah|CMS|VM ?Thread")
_STACK_MARGIN_BYTES = 32 << 10
_UPDATE = "Update to the latest release of this Java version, and report the crash with its hs_err file if it recurs."


def check(data: RuleInput) -> Result | None:
    report = data.run.readings.crash
    if not report or report.refused or report.out_of_memory:
        return None
    where, advice = _cause(report)
    frame = f" The problematic frame is {report.frame}." if report.frame else ""
    evidence = f"{circumstances(report)}{frame}".strip() or "Its report says no more."
    return Result(
        "critical", f"The JVM crashed{where}: {report.error}", evidence, Advice(advice), span_of(report)
    )


def span_of(report: CrashReport) -> tuple[float, float] | None:
    return None if report.time_s is None else (report.time_s, report.time_s)


def circumstances(report: CrashReport) -> str:
    """When, on which thread, and in which of the application's methods."""
    site = site_of(report.java_methods)
    facts = [
        f"{units.span(report.uptime_s)} after the start" if report.uptime_s is not None else "",
        f"on thread “{report.thread}”" if report.thread else "",
        f"in {report.java_methods[0]}" if site else "",
        f"called from {site}" if site and site != report.java_methods[0] else "",
    ]
    return f"It happened {', '.join(filter(None, facts))}." if any(facts) else ""


def excluding(method: str) -> str:
    return f"-XX:CompileCommand=exclude,{method}"


def _cause(report: CrashReport) -> tuple[str, str]:
    frame, frames = report.frame or "", " ".join(report.native_frames[:4])
    library = _library(report)
    if report.sent:
        return (
            " on a signal that was sent to it",
            "Find who sent it: a watchdog, an operator, or a library's abort().",
        )
    if "STACK_OVERFLOW" in report.error or 0 < (report.stack_free_bytes or 0) < _STACK_MARGIN_BYTES:
        return (
            " at the end of a thread's stack",
            "Look for runaway recursion. If the depth is needed, raise -Xss.",
        )
    if library and re.match(r"(?:lib)?(?:zip|jimage)\.", library):
        return (
            f" in {library}",
            "A jar or the JDK was probably overwritten while in use. Deploy to a new path.",
        )
    if report.error in ("SIGBUS", "EXCEPTION_IN_PAGE_ERROR"):
        return "", (
            "A mapped file was probably truncated, or its file system is full. Check the space in /tmp, /dev/shm and"
            " wherever the application maps files."
        )
    if library:
        return f" in {library}", (
            f"The fault is in native code, not in Java. Update {library}, or check how it is called. -Xcheck:jni finds"
            " misuse of JNI."
        )
    if "Unsafe" in f"{frame} {frames} {' '.join(report.java_methods[:3])}":
        caller = site_of(report.java_methods) or "The caller"
        return (
            " in Unsafe",
            f"{caller} used a bad address, as after freeing or unmapping a buffer. Fix or update it.",
        )
    if report.compiling:
        return " in the JIT compiler", f"{_UPDATE} Until then, add {excluding(report.compiling)}."
    if frame.startswith("J "):
        return (
            " in compiled code",
            f"Look for Unsafe, or a buffer that is used after it was freed. Otherwise: {_UPDATE}",
        )
    if _GC_THREAD.search(report.thread or ""):
        return (
            " in the collector",
            f"Native code or Unsafe may have damaged the heap: try -Xcheck:jni. {_UPDATE}",
        )
    return "", _UPDATE


def _library(report: CrashReport) -> str | None:
    """The first that is not the system's, as a crash in memcpy or free is its caller's fault."""
    for frame in (report.frame or "", *report.native_frames):
        if not frame.startswith("C "):
            break
        if (found := _LIBRARY.match(frame)) and not _SYSTEM.match(found[1]):
            return found[1]
    return None
