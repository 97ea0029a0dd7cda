"""The one exception that reaches the user."""


class TgcviewError(Exception):
    """Bad usage or unreadable input. The message names the cause and the way out."""
