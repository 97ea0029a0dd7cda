"""Watches one OpenJ9 process."""

import math
import re
import socket
import time
from contextlib import AbstractContextManager, suppress

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Gap, MemorySample, Notice, VmInfo
from tgcview.formats.javacore_off_heap import buffers_in
from tgcview.sources.jvm.arguments import heap_limit_bytes
from tgcview.sources.jvm.contract import Jvm, Watcher
from tgcview.sources.jvm.log_files import logs_to_a_pipe, writes_verbose_gc
from tgcview.sources.jvm.logs import Logs
from tgcview.sources.jvm.openj9.advertisement import why_not_attachable
from tgcview.sources.jvm.openj9.agent import load_agent, why_agent_disabled, why_agent_missing, why_no_agent
from tgcview.sources.jvm.openj9.attach import Attachment, attached
from tgcview.sources.jvm.openj9.channel import Channel
from tgcview.sources.jvm.openj9.merge import GRACE_S, Merger
from tgcview.sources.jvm.resident import ResidentReader

_LOG_OPENS_S = 5.0
"""A JVM younger than this may not have opened its log yet."""


class OpenJ9Watcher(Watcher):
    def __init__(self, jvm: Jvm, *, agent: bool) -> None:
        if agent and (reason := why_agent_missing()):
            raise TgcviewError(reason)
        super().__init__(jvm)
        self._agent_wanted = agent
        self._logs, self._merger = Logs(jvm), Merger()
        self.why_not_attachable = why_not_attachable(jvm)
        self.attachable = not self.why_not_attachable
        self._resident, self._heap_limit_bytes = ResidentReader(jvm.pid), heap_limit_bytes(jvm.arguments)
        self._channel: Channel | None = None
        self._arrived: Channel | None = None
        """Opened by the command thread, and not yet taken over by `poll`."""
        self._introduced = self._advised = False

    @property
    def has_agent(self) -> bool:
        return bool(self._channel or self._arrived)

    @property
    def has_log(self) -> bool:
        """Or is about to open one."""
        return self._logs.found or self._may_yet_open_a_log()

    @property
    def may_name_fields(self) -> bool:
        return self.has_agent or self.dumps.options.agent

    @property
    def policy(self) -> str | None:
        return _introduction(self.jvm).policy

    def agent_obstacle(self) -> str | None:
        return why_no_agent(self.jvm)

    def poll(self) -> list[Event]:
        events: list[Event] = []
        if not self._introduced:
            self._introduced = True
            events.append(_introduction(self.jvm))
        if self._agent_wanted:
            self._agent_wanted = False
            try:
                events += self.probe("agent")
            except TgcviewError as error:
                self._advised = True
                events.append(Notice(self.jvm.now_s(), str(error)))
        events += self._merger.from_log(self._logs.poll())
        events += self._from_agent()
        if not self._logs.behind:
            waiting = self._logs.found and self._channel
            events += self._merger.release(time.monotonic() - GRACE_S if waiting else math.inf)
            events += self._advice()
            events += filter(None, [self._resident.poll(self.jvm.now_s(), self._heap_limit_bytes, None)])
        self.behind = self._logs.behind or bool(self._channel and self._channel.behind)
        return events

    def attached(self) -> AbstractContextManager[Attachment]:
        return attached(self.jvm, self._cancelled)

    def command(self, name: str, *arguments: str) -> str:
        """Runs a diagnostic command, as jcmd does."""
        with self.attached() as vm, self.timed():
            return vm.diagnose(name, *arguments)

    def load_agent(self) -> list[Event]:
        if not self.has_agent:
            self._arrived = Channel(self.jvm, load_agent(self.jvm, self._cancelled))
        return []

    def connect_agent(self, job: str) -> socket.socket:
        return load_agent(self.jvm, self._cancelled, job)

    def disconnect_agent(self) -> None:
        for channel in filter(None, (self._channel, self._arrived)):
            channel.close()

    def _release(self) -> None:
        self._logs.close()

    def _from_agent(self) -> list[Event]:
        events: list[Event] = []
        if self._arrived:
            self._channel, self._arrived = self._arrived, None
            self._advised = True
            events.append(Notice(self.jvm.now_s(), "The agent is loaded.", warning=False, probe="agent"))
        if not self._channel:
            return events
        streamed = self._channel.poll()
        if self.has_log or self._logs.behind:
            # A header's time starts the timeline. The log starts earlier, so its header must be the one.
            streamed = [replace(e, time_s=None) if isinstance(e, VmInfo) else e for e in streamed]
        events += self._merger.from_agent(streamed, time.monotonic())
        events += filter(None, (buffers_in(each) for each in streamed if isinstance(each, MemorySample)))
        if self._channel.ended:
            self._merger.from_agent([Gap()], time.monotonic())
            self._channel.close()
            self._channel = None
        return events

    def _may_yet_open_a_log(self) -> bool:
        jvm = self.jvm
        starting = jvm.now_s() < jvm.started_s + _LOG_OPENS_S
        return starting and writes_verbose_gc(jvm.arguments) and not logs_to_a_pipe(jvm)

    def _advice(self) -> list[Event]:
        """Once, if there are no collections to show: how to get them."""
        jvm, logging = self.jvm, writes_verbose_gc(self.jvm.arguments)
        if self._advised or (not self._logs.found and self._may_yet_open_a_log()):
            return []
        self._advised = True
        if self._logs.found:
            return (
                [Notice(jvm.now_s(), self.why_not_attachable, warning=False)]
                if self.why_not_attachable
                else []
            )
        if not logging:
            cause = "This JVM writes no GC log."
        elif logs_to_a_pipe(jvm):
            cause = "This JVM's GC log goes to a pipe or a terminal, which cannot be followed."
        else:
            cause = "This JVM's GC log cannot be read, or is still empty."
        remedy = self.why_not_attachable or why_agent_disabled(jvm)
        if not remedy and why_agent_missing():
            remedy = "Start it with -Xverbosegclog to see its collections. Press a for what can be read now."
        remedy = (
            remedy
            or why_no_agent(jvm)
            or "Press A to load the agent, or give --agent, to see its collections with no restart."
        )
        return [Notice(jvm.now_s(), f"{cause} {remedy}", probe="agent")]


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
