"""Starts the best way of sampling that a JVM allows."""

import re
from functools import partial
from typing import TYPE_CHECKING

from tgcview.errors import TgcviewError
from tgcview.events.threads import ThreadDump
from tgcview.sources.jvm.probes.javacore import take_javacore
from tgcview.sources.jvm.sampling.by_thread import ThreadSampler, hotspot_counts
from tgcview.sources.jvm.sampling.sampler import Sampler

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

_COUNTS_SINCE = 11
_JUST_DUMPED_S = 5.0
"""A diagnosis that takes thread dumps has taken its first within this time."""


def for_hotspot(watcher: "HotSpotWatcher", diagnosing: bool) -> Sampler:
    from tgcview.sources.jvm.sampling.flight import FlightSampler
    from tgcview.sources.jvm.sampling.flight_room import CannotRecord

    # A JVM that hangs shows here, before anything has to be undone.
    version = re.search(r"JDK (\d+)", watcher.command("VM.version"))
    java = watcher.java or (int(version[1]) if version else _COUNTS_SINCE)
    try:
        return FlightSampler(watcher, java)
    except CannotRecord as error:
        if java < _COUNTS_SINCE:
            raise TgcviewError(f"{error}.") from None
        cause = f"{error}. So only the threads that allocate are named."
    dump = partial(_dump_hotspot, watcher)
    shares_dumps = diagnosing and watcher.jvm.now_s() - watcher.sampling.dumped_s < _JUST_DUMPED_S
    dump()
    sampler = ThreadSampler(
        watcher, None if shares_dumps else dump, "A flight recording would name the methods."
    )
    sampler.shortcoming = cause
    return sampler


def for_openj9(watcher: "OpenJ9Watcher", diagnosing: bool, duration_s: float) -> Sampler:
    if watcher.has_agent:
        from tgcview.sources.jvm.sampling.agent import AgentSampler

        return AgentSampler(watcher, duration_s)
    dump = partial(_dump_openj9, watcher)
    just_dumped = watcher.jvm.now_s() - watcher.sampling.dumped_s < _JUST_DUMPED_S
    if not just_dumped:
        dump()
    lacks = "The agent (--agent, or the dashboard's key A) would name the methods and classes, and sample the CPU."
    return ThreadSampler(
        watcher, None if diagnosing and just_dumped else dump, lacks, lambda: watcher.has_agent
    )


def _dump_hotspot(watcher: "HotSpotWatcher") -> None:
    with watcher.own_pause():
        watcher.sampling.note(hotspot_counts(watcher.command("Thread.print -e"), watcher.jvm.now_s()))


def _dump_openj9(watcher: "OpenJ9Watcher") -> None:
    with watcher.own_pause():
        take_javacore(watcher, ThreadDump, "threads")
