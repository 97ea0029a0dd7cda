"""What the frames of a stack tell. A stack has its innermost frame first."""

import re
from collections.abc import Sequence

GAP = "..."
"""Stands for frames that were left out of a deep stack."""
_JDK = ("java.", "javax.", "jdk.", "sun.", "com.sun.", "com.ibm.oti.", "openj9.")
_TAKES_A_TASK = re.compile(r"ThreadPoolExecutor\.getTask\(|ForkJoinPool\.awaitWork\(")
_TOP = 16
"""The JDK's frames for one wait are no deeper than this."""


def method_of(frame: str) -> str:
    return frame.partition("(")[0]


def class_of(frame: str) -> str:
    return method_of(frame).rpartition(".")[0]


def line_of(frame: str) -> int | None:
    found = re.search(r"\.\w+:(\d{1,9})\)$", frame, re.ASCII)
    return int(found[1]) if found else None


def is_native(frame: str) -> bool:
    return frame.endswith("(Native Method)")


def is_own(frame: str) -> bool:
    """It is neither the JDK's nor a lambda's generated class."""
    return not frame.startswith(_JDK) and "$$Lambda" not in frame and frame != GAP


def own_frames(stack: Sequence[str]) -> list[str]:
    return list(filter(is_own, stack))


def site_of(stack: Sequence[str]) -> str:
    """The innermost frame of the application's, or else the innermost one."""
    return next(iter(own_frames(stack) or stack), "")


def waits_for_a_task(stack: Sequence[str]) -> bool:
    return any(map(_TAKES_A_TASK.search, stack[:_TOP]))
