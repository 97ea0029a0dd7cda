"""OMR's return codes. Success is a normal return; anything else is a TIError."""

import enum


class ErrorCode(enum.IntEnum):
    """The values are those of omr_error_t."""

    NONE = 0
    OUT_OF_NATIVE_MEMORY = 1
    INTERNAL = 8
    ILLEGAL_ARGUMENT = 9
    NOT_AVAILABLE = 10
    THREAD_NOT_ATTACHED = 11
    RETRY = 13


class TIError(Exception):
    def __init__(self, code: ErrorCode, message: str = "") -> None:
        super().__init__(f"{code.name}: {message}" if message else code.name)
        self.code = code
