"""A live OpenJ9: its own logs, its attach protocol, and the native agent."""

from tgcview.sources.jvm.contract import Jvm, Watcher
from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher


def watcher(jvm: Jvm, *, agent: bool = False) -> Watcher:
    """With `agent`, the first poll loads it."""
    return OpenJ9Watcher(jvm, agent=agent)
