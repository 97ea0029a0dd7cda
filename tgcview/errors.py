"""The exceptions that reach the user."""


class TgcviewError(Exception):
    """Bad usage or unreadable input. The message names the cause and the way out."""


class UnwritableError(TgcviewError):
    def __init__(self, path: object, cause: str) -> None:
        """`cause` ends the message, and does not name the path."""
        super().__init__(f"Cannot write {path}: {cause}")
        self.cause = cause
