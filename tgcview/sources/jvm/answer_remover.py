"""A daemon that removes a folder once OpenJ9 has answered a request that was given up."""

import os
import select
import shutil


def main(name: str, connection: str, parent: str) -> None:
    if not os.fork():
        select.select([int(connection)], [], [])
        shutil.rmtree(name, ignore_errors=True, dir_fd=int(parent))
