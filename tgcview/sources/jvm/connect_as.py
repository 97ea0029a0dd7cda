"""A child process that connects an inherited socket as another user, for a JVM that answers only its own."""

import os
import socket
import sys


def main(connection: str, folder: str, uid: str, gid: str, name: str) -> None:
    os.fchdir(int(folder))
    os.setgroups([])
    os.setgid(int(gid))
    os.setuid(int(uid))
    sys.exit(socket.socket(fileno=int(connection)).connect_ex(name))
