"""Lets a test that saturates the CPUs have them to itself, when the suite runs in several processes."""

import fcntl
import os
from contextlib import contextmanager

_locks = {}


def join(folder):
    """Once in each process, with a folder that they all share."""
    for name in ("queue", "machine"):
        _locks[name] = os.open(folder / f"{name}.lock", os.O_RDONLY | os.O_CREAT)


def shared():
    """Around every test."""
    return _holding(fcntl.LOCK_SH, afterwards=fcntl.LOCK_UN)


def alone():
    """Inside a test. It waits for the tests that have begun, and no other begins meanwhile."""
    return _holding(fcntl.LOCK_EX, afterwards=fcntl.LOCK_SH)


@contextmanager
def _holding(mode, afterwards):
    _lock("machine", fcntl.LOCK_UN)
    # Without the queue, one test after another could get ahead of a process that waits to be alone.
    _lock("queue", fcntl.LOCK_EX)
    _lock("machine", mode)
    _lock("queue", fcntl.LOCK_UN)
    try:
        yield
    finally:
        _lock("machine", afterwards)


def _lock(name, mode):
    if _locks:
        fcntl.flock(_locks[name], mode)
