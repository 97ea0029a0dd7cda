"""A child process that connects an inherited socket, or listens on it, as another user.

The kernel tells the other end who did, and a JVM may accept only its own user.
"""

import os
import socket
import sys


def main(descriptor: str, folder: str, uid: str, gid: str, name: str = "") -> None:
    """Without the `name` of a socket in the folder, it listens."""
    os.fchdir(int(folder))
    os.setgroups([])
    os.setgid(int(gid))
    os.setuid(int(uid))
    inherited = socket.socket(fileno=int(descriptor))
    if name:
        sys.exit(inherited.connect_ex(name))
    inherited.listen()
