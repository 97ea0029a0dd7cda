"""A stand-in for an OpenJ9 process: its side of attach, and a host for the agent.

Usage: target.py ATTACH_DIRECTORY HOST_LIBRARY. Each line of input is an expression, answered in JSON.
"""

import ctypes
import fcntl
import gzip
import json
import os
import re
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

HISTOGRAM = """\
  num   object count     total size    class name
-------------------------------------------------
    1            300           9600    [J
    2             20            480    caf\xe9.Order
Total            320          10080
"""
DATA = Path(__file__).parents[3] / "data"

# Python ignores it, and a JVM that is embedded in another program may not.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
libc = ctypes.CDLL(None)
host = ctypes.CDLL(sys.argv[2]) if sys.argv[2] else None
if host:
    host.create_vm.restype = ctypes.c_void_p
    vm = ctypes.c_void_p(host.create_vm())
common = Path(sys.argv[1])
own = common / str(os.getpid())
own.mkdir(parents=True)
(common / "_notifier").touch()
(own / "attachNotificationSync").touch()
semaphore = libc.semget(libc.ftok(bytes(common / "_notifier"), 0xA1), 2, 0o1666)
(own / "attachInfo").write_text(f"processId={os.getpid()}\ndisplayName=a\\=b\\ c\n")
mode, commands, wakings, agents = set(), [], [], {}


def counter(name):
    return ctypes.c_int.in_dll(host, name)


def report(path, times=1):
    """A line at a time, so that records are not whole stanzas."""
    lines = Path(path).read_bytes().splitlines(keepends=True)
    return sum(host.report(line) for _ in range(times) for line in lines)


def unload():
    for agent in agents.values():
        agent.Agent_OnUnload(vm)


def diagnostics(result=None, error=None):
    values = {
        "error": str(bool(error)).lower(),
        "errortype": "null",
        "errormsg": error,
        "string_result": result,
    }
    lines = (
        f"openj9_diagnostics.{key}={json.dumps(value)[1:-1]}\n" for key, value in values.items() if value
    )
    return "#\n#Sat Dec 26 07:00:00 UTC 2026\n" + "".join(lines)


def answer(command):
    name, _, argument = command.removeprefix("ATTACH_DIAGNOSTICS:").partition(",")
    if loading := re.fullmatch(r"ATTACH_LOADAGENTPATH\(([^,]*),(.*)\)", command):
        if loading[1] not in agents:
            agents[loading[1]] = ctypes.CDLL(loading[1])
        commands.append(f"mode {Path(loading[2]).stat().st_mode & 0o777:o}")
        status = agents[loading[1]].Agent_OnAttach(vm, loading[2].encode(), None)
        return f"ATTACH_ERR AgentInitializationException{status}" if status else "ATTACH_ACK"
    if "refuse" in mode:
        return diagnostics(error="Dumps are locked")
    if name == "Dump.java":
        if "old" in mode and "," in argument:
            return diagnostics(error="Error: wrong number of arguments")
        argument = argument.removeprefix("request=exclusive,")
        path = common.parent / Path(argument).name if "elsewhere" in mode else Path(argument)
        path.write_bytes(
            gzip.decompress((DATA / "tgc/javacore.txt.gz").read_bytes())[: 900 if "full" in mode else None]
        )
        return diagnostics(f"Dump written to {path}")
    return diagnostics(HISTOGRAM if name == "GC.class_histogram" else "Command succeeded")


def converse(key, port):
    if "stranger" in mode:
        with socket.create_connection(("127.0.0.1", port)) as stranger:
            stranger.sendall(f"ATTACH_CONNECTED {'0' * len(key)} \0".encode())
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(f"ATTACH_CONNECTED {key} \0".encode(), socket.MSG_NOSIGNAL)
        while command := connection.recv(4096).decode().rstrip("\0"):
            commands.append(command)
            if "hang up" in mode:
                break
            if "mute" not in mode:
                reply = "ATTACH_DETACHED" if command == "ATTACH_DETACH" else answer(command)
                connection.sendall(reply.encode() + b"\0", socket.MSG_NOSIGNAL)


def wait_loop():
    while "deaf" not in sys.argv:
        if libc.semop(semaphore, (ctypes.c_short * 3)(0, -1, 0), ctypes.c_size_t(1)):
            continue
        wakings.append(1)
        with suppress(FileNotFoundError):
            assert not (own / "replyInfo").stat().st_mode & 0o066
            key, port = (own / "replyInfo").read_text().split()
            threading.Thread(target=converse, args=(key, int(port)), daemon=True).start()
        with (own / "attachNotificationSync").open("w") as sync:
            fcntl.lockf(sync, fcntl.LOCK_EX, 1)
        time.sleep(0.01)


def free(path):
    with Path(path).open("w") as file, suppress(OSError):
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1)
        return True
    return False


def hold(path):
    fcntl.lockf(os.open(path, os.O_WRONLY | os.O_CREAT), fcntl.LOCK_EX, 1)


def posts():
    return libc.semctl(semaphore, 0, 12)


threading.Thread(target=wait_loop, daemon=True).start()
for line in sys.stdin:
    print(json.dumps(eval(line)), flush=True)
