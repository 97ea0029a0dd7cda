"""A daemon that removes HotSpot's attach file once the JVM has opened its socket, or has exited."""

import os
import time

_STEP_S = 0.2


def _changed_ns(name: str, folder: int) -> int:
    try:
        return os.lstat(name, dir_fd=folder).st_ctime_ns
    except OSError:
        return 0


def _is_alive(process: int) -> bool:
    try:
        return bool(os.readlink("exe", dir_fd=process))
    except OSError:
        return False


def main(trigger: str, socket: str, *numbers: str) -> None:
    tmp, process, expiry_s, made_ns, stale_socket_ns = map(int, numbers)
    if os.fork():
        return
    deadline = time.monotonic() + expiry_s
    while _is_alive(process) and _changed_ns(socket, tmp) in (0, stale_socket_ns):
        if _changed_ns(trigger, tmp) != made_ns or time.monotonic() > deadline:
            return
        time.sleep(_STEP_S)
    if _changed_ns(trigger, tmp) == made_ns:
        os.unlink(trigger, dir_fd=tmp)
