"""HotSpot's report of deadlocks. Without -l, only this says who owns a java.util.concurrent lock."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tgcview.formats.threads.parsed import MAX_PARSED, ParsedThread

START = "Found one Java-level deadlock"
END = re.compile(r"Found (?:\d+|a total of \d+) deadlocks?\.")
_WANTS = re.compile(r"waiting (?:for ownable synchronizer |to lock monitor \w+ \(object )(0x[0-9a-f]+),")
_OWNER = 'which is held by "'
_OTHER = ('"', "at ", "- ", "===", "Java stack information", "waiting to lock", "which ")


class DeadlockReport:
    def __init__(self) -> None:
        self._chains: list[list[tuple[str, str]]] = []
        """For each deadlock: addresses of locks, each with the first line of its owner's name."""
        self._address: str | None = None
        self._steps = 0

    def read(self, text: str) -> bool:
        if text.startswith(START):
            if self._steps < MAX_PARSED and self._chains[-1:] != [[]]:
                self._chains.append([])
        elif wants := _WANTS.match(text):
            self._address = wants[1]
        elif _OWNER in text and self._address and self._chains and self._steps < MAX_PARSED:
            self._chains[-1].append((self._address, text.partition(_OWNER)[2]))
            self._address, self._steps = None, self._steps + 1
        else:
            return text.startswith(_OTHER)
        return True

    def set_owners(self, threads: Sequence[ParsedThread]) -> None:
        waiters: defaultdict[str, list[ParsedThread]] = defaultdict(list)
        for thread in threads:
            if wanted := thread.entering or thread.parked_on:
                waiters[wanted.address].append(thread)
        for chain in self._chains:
            addresses = [address for address, _ in chain]
            for place, (address, name) in enumerate(chain):
                # Names repeat. The owner waits for the next lock, or for any if this step closes the cycle.
                later = addresses[place + 1 : place + 2] or addresses
                named = (each for at in later for each in waiters[at] if _first_line(each.name) == name)
                if (owner := next(named, None)) and waiters[address]:
                    waiters[address][0].owner_id = owner.vm_id


def _first_line(name: str) -> str:
    return f'{name}"'.partition("\n")[0].rstrip()
