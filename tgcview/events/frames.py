"""What the frames of a stack tell. A stack has its innermost frame first."""

import re
from collections.abc import Sequence
from functools import lru_cache

GAP = "..."
"""Stands for frames that were left out of a deep stack."""
_JDK = ("java.", "javax.", "jdk.", "sun.", "com.sun.", "com.ibm.oti.", "com.ibm.jit.", "openj9.")
_LIBRARIES = (
    *("kotlin.", "kotlinx.", "scala.", "clojure.", "groovy.", "org.codehaus.groovy."),
    *("com.google.common.", "org.apache.commons.", "it.unimi.dsi.", "org.eclipse.collections.", "org.joda."),
    *(
        "com.fasterxml.",
        "tools.jackson.",
        "com.google.gson.",
        "com.google.protobuf.",
        "org.json.",
        "org.yaml.",
    ),
    *("org.slf4j.", "ch.qos.logback.", "org.apache.log4j.", "org.apache.logging."),
    *("io.netty.buffer.", "io.netty.util.internal.", "okio.", "org.bouncycastle.", "com.ibm.crypto."),
)
"""Those that work for their caller, as the JDK does. A framework, which calls the application, is not one."""
_TAKES_A_TASK = re.compile(r"ThreadPoolExecutor\.getTask\(|ForkJoinPool\.awaitWork\(")
_TOP = 16
"""The JDK's frames for one wait are no deeper than this."""


def method_of(frame: str) -> str:
    return frame.partition("(")[0]


def short_method(frame: str) -> str:
    """`com.shop.Cart.add(Cart.java:5)` gives `Cart.add`."""
    return ".".join(method_of(frame).split(".")[-2:])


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


@lru_cache(maxsize=1 << 16)
def is_blamable(frame: str) -> bool:
    """It is the application's, or a framework's."""
    return is_own(frame) and not frame.startswith(_LIBRARIES)


def blamed_frame(stack: Sequence[str]) -> str:
    """The frame to blame for work: as `site_of`, but a well-known library's caller goes before the library."""
    return next(filter(is_blamable, stack), None) or site_of(stack)


def waits_for_a_task(stack: Sequence[str]) -> bool:
    return any(map(_TAKES_A_TASK.search, stack[:_TOP]))
