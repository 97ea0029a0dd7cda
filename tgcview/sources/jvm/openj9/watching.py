"""Watches one OpenJ9 process."""

import math
import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Gap, Notice, VmInfo
from tgcview.sources.base import Action
from tgcview.sources.jvm.contract import Jvm, Watcher, unknown_action
from tgcview.sources.jvm.log_files import outputs
from tgcview.sources.jvm.logs import Logs
from tgcview.sources.jvm.openj9 import diagnostics
from tgcview.sources.jvm.openj9.advertisement import obstacle
from tgcview.sources.jvm.openj9.agent import forbidden, load_agent, missing
from tgcview.sources.jvm.openj9.attach import attached
from tgcview.sources.jvm.openj9.channel import Channel
from tgcview.sources.jvm.openj9.merge import GRACE_S, Merger

AGENT = Action(
    "agent",
    "Load the agent",
    "Streams every collection and the memory categories. A small native library stays in the JVM, and"
    " verbose GC stays on, until the JVM exits. From Java 21 it warns of that once on its standard error.",
)
ACTIONS = (
    Action(
        "memory",
        "Read the memory categories",
        "The JVM writes a javacore, which is then removed. It stops for about 0.1 s, longer with many"
        " threads, and notes the dump on its standard error.",
    ),
    Action(
        "histogram",
        "Count objects by class",
        "The JVM stops while it walks the whole heap, roughly 1 s for each GiB in use. Garbage is counted"
        " too, and arrays have no sizes.",
    ),
    Action(
        "collect", "Run a collection", "The JVM stops for a global collection, which may compact the heap."
    ),
)
_COMMANDS = {"memory": diagnostics.memory, "histogram": diagnostics.histogram, "collect": diagnostics.collect}
_LOG_OPENS_S = 5.0
"""A JVM younger than this may not have opened its log yet."""


class OpenJ9Watcher(Watcher):
    def __init__(self, jvm: Jvm, *, agent: bool) -> None:
        if agent and (reason := missing()):
            raise TgcviewError(reason)
        self._jvm, self._agent_wanted = jvm, agent
        self._logs, self._merger = Logs(jvm), Merger()
        self._obstacle = obstacle(jvm)
        self._channel: Channel | None = None
        self._arrived: Channel | None = None
        """Loaded by a command, and not yet taken up by `poll`."""
        self._cancelled = threading.Event()
        self._introduced = self._advised = False

    @property
    def actions(self) -> Sequence[Action]:  # type: ignore[override]
        if self._obstacle:
            return ()
        if self._channel or self._arrived:
            return [action for action in ACTIONS if action.name != "memory"]
        # Offered even where it cannot be loaded, so that asking for it says why.
        return (AGENT, *ACTIONS)

    def poll(self) -> list[Event]:
        events: list[Event] = []
        if not self._introduced:
            self._introduced = True
            events.append(_introduction(self._jvm))
        if self._agent_wanted:
            self._agent_wanted = False
            try:
                events += self.act("agent")
            except TgcviewError as error:
                self._advised = True
                events.append(Notice(self._jvm.now_s(), str(error)))
        events += self._merger.from_log(self._logs.poll())
        events += self._from_agent()
        if not self._logs.behind:
            waiting = self._logs.found and self._channel
            events += self._merger.release(time.monotonic() - GRACE_S if waiting else math.inf)
            events += self._advice()
        self.behind = self._logs.behind or bool(self._channel and self._channel.behind)
        return events

    def act(self, name: str) -> list[Event]:
        if name in _COMMANDS:
            with attached(self._jvm, self._cancelled) as vm:
                return _COMMANDS[name](self._jvm, vm)
        if name != AGENT.name:
            raise unknown_action(name, (AGENT, *ACTIONS))
        if not (self._channel or self._arrived):
            self._arrived = Channel(self._jvm, load_agent(self._jvm, self._cancelled))
        return []

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        self._logs.close()
        for channel in filter(None, (self._channel, self._arrived)):
            channel.close()

    def _from_agent(self) -> list[Event]:
        events: list[Event] = []
        if self._arrived:
            self._channel, self._arrived = self._arrived, None
            self._advised = True
            events.append(Notice(self._jvm.now_s(), "The agent is loaded.", warning=False))
        if not self._channel:
            return events
        streamed = self._channel.poll()
        if self._logs.found or self._logs.behind or (_logging(self._jvm) and self._starting()):
            # These times say what the agent has covered. A log covers more, and may be behind.
            streamed = [replace(e, time_s=None) if isinstance(e, VmInfo) else e for e in streamed]
        events += self._merger.from_agent(streamed, time.monotonic())
        if self._channel.ended:
            self._merger.from_agent([Gap()], time.monotonic())
            self._channel.close()
            self._channel = None
        return events

    def _starting(self) -> bool:
        return self._jvm.now_s() < self._jvm.started_s + _LOG_OPENS_S

    def _advice(self) -> list[Event]:
        """Once, if there are no collections to show: how to get them."""
        jvm, logging = self._jvm, _logging(self._jvm)
        if self._advised or (logging and not self._logs.found and self._starting()):
            return []
        self._advised = True
        if self._logs.found:
            return [Notice(jvm.now_s(), self._obstacle, warning=False)] if self._obstacle else []
        if not logging:
            cause = "This JVM writes no GC log."
        elif "stdout" in outputs(jvm.arguments):
            cause = "This JVM's GC log goes to a pipe or a terminal, which cannot be followed."
        else:
            cause = "This JVM's GC log cannot be read, or is still empty."
        remedy = self._obstacle or forbidden(jvm)
        if not remedy and missing():
            remedy = "Start it with -Xverbosegclog to see its collections. Press a for what can be read now."
        remedy = (
            remedy or "Press A to load the agent, or give --agent, to see its collections with no restart."
        )
        return [Notice(jvm.now_s(), f"{cause} {remedy}")]


def _logging(jvm: Jvm) -> bool:
    return any(option.startswith(("-Xverbosegclog", "-verbose:gc", "-verbosegc")) for option in jvm.arguments)


def _introduction(jvm: Jvm) -> VmInfo:
    """What a log's header would say, as far as the options and the JDK's files do."""
    policies = (a.removeprefix("-Xgcpolicy:") for a in reversed(jvm.arguments) if a.startswith("-Xgcpolicy:"))
    policy = next(policies, "nogc" if "-XX:+UseNoGC" in jvm.arguments else "gencon")
    version = None
    for home in jvm.library.parents[:5] if jvm.library else ():
        with suppress(OSError):
            if (path := jvm.path(home / "release")).is_file() and path.stat().st_size < 1 << 16:
                found = re.search(r'^JAVA_VERSION="(.{1,40})"', path.read_text(errors="replace"), re.M)
                version = version or (found and found[1])
    return VmInfo("openj9", version=version, policy=policy.lower())
