"""JVMTI's return codes. Success is a normal return; anything else is a JvmtiError."""

import enum

from tgcview.ti.records import MemoryCategory


class Code(enum.IntEnum):
    """The values are those of jvmtiError."""

    NONE = 0
    INVALID_THREAD = 10
    THREAD_NOT_ALIVE = 15
    INVALID_METHODID = 23
    UNSUPPORTED_VERSION = 68
    NOT_AVAILABLE = 98
    MUST_POSSESS_CAPABILITY = 99
    NULL_POINTER = 100
    INVALID_EVENT_TYPE = 102
    ILLEGAL_ARGUMENT = 103
    OUT_OF_MEMORY = 110
    WRONG_PHASE = 112
    INTERNAL = 113
    INVALID_ENVIRONMENT = 116


class JvmtiError(Exception):
    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(f"{code.name}: {reason}")
        self.code, self.reason = code, reason


class CategoriesTruncated(JvmtiError):
    """There are more categories than were asked for. Deep totals cover only those `written`."""

    def __init__(self, written: list[MemoryCategory], total: int) -> None:
        super().__init__(Code.OUT_OF_MEMORY, f"{len(written)} of {total} categories fit")
        self.written, self.total = written, total


class CacheNotDestroyed(JvmtiError):
    """`result` is a DestroyResult."""

    def __init__(self, result: int, reason: str) -> None:
        super().__init__(Code.INTERNAL, reason)
        self.result = result
