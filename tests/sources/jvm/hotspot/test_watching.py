import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from tests import jvms
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Status
from tgcview.errors import TgcviewError
from tgcview.events.counters import CountedPauses, CounterSample
from tgcview.events.gc import Pause
from tgcview.events.vm import Gap, Notice, TraceState
from tgcview.panels.table import OVERVIEW
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.hotspot import attach, max_heap_bytes, private_log, watcher
from tgcview.sources.jvm.hotspot.perf_file import read_once

pytestmark = jvms.needs_hotspot
QUICK = "-XX:TieredStopAtLevel=1"
SERIAL = ("-XX:+UseSerialGC", QUICK)


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def snapshot_of(events):
    analyser = Analyser(Span())
    analyser.add(0, events)
    return analyser.snapshot(Status("jvm"))


def counted(events):
    return sum(total.count for total in of(CounterSample, events)[-1].pauses)


def pauses_in(log):
    return [float(ms) for ms in re.findall(r"GC\(\d+\) (?:\w: )?Pause .* ([\d.]+)ms$", log.read_text(), re.M)]


def safepoints_in(log):
    found = re.findall(r"Total: (\d+) ns|were stopped: ([\d.]+) seconds", log.read_text())
    return [int(ns) / 1e6 if ns else float(seconds) * 1000 for ns, seconds in found]


@contextmanager
def watching(process, **changes):
    with closing(watcher(replace(identify(process.pid), **changes))) as found:
        yield found


def stop(process):
    def has_stopped():
        with suppress(OSError):  # A thread has ended.
            return all(
                ") T " in path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/stat")
            )

    process.send_signal(signal.SIGSTOP)
    jvms.wait_until(has_stopped)


@contextmanager
def held_between_pauses(process, log):
    """Stopped at a moment when every pause that has begun is in the log. Yields what jstat says then."""
    jstat = Path(shutil.which(jvms.HOTSPOT)).with_name("jstat")
    jvm, earlier = identify(process.pid), []

    def hold():
        stop(process)
        # A safepoint is counted as it begins, then logged, and then its time is added.
        begun = read_once(jvm).numbers["sun.rt.safepoints"]
        if begun == len(safepoints_in(log)) and begun in earlier:
            return True
        earlier.append(len(safepoints_in(log)))
        process.send_signal(signal.SIGCONT)
        return False

    jvms.wait_until(hold)
    try:
        command = [jstat, f"-J{QUICK}", "-J-Duser.language=en", "-gc", str(process.pid)]
        names, values = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stdout.splitlines()
        yield {
            name: float(value)
            for name, value in zip(names.split(), values.split(), strict=True)
            if value != "-"
        }
    finally:
        process.send_signal(signal.SIGCONT)


def available(collector):
    command = [jvms.HOTSPOT, f"-XX:+Use{collector}GC", "-Xmx32m", "--version"]
    if collector in ("Z", "Shenandoah") and subprocess.run(command, capture_output=True).returncode:
        pytest.skip(f"this JDK has no {collector}GC")
    return f"-XX:+Use{collector}GC"


@pytest.mark.parametrize("collector", ["Serial", "Parallel", "G1", "Z", "Shenandoah"])
def test_counters_alone_agree_with_jstat_and_the_jvms_own_log_and_fill_the_panes(collector, tmp_path):
    # A log of this name that no argument tells of is not followed, so it is an independent witness.
    log = tmp_path / "tgcview-witness.log"
    options = (available(collector), QUICK, "-Xmx64m", f"-Xlog:gc*,safepoint:file={log}")
    with jvms.hotspot(*options, work=("explicit", 10**6, 60, 1), source=jvms.LOAD) as process:
        with watching(process, arguments=()) as found:
            events = jvms.poll_until(
                found,
                lambda events: (
                    len(of(CountedPauses, events)) >= 4 and any(s.tlabs for s in of(CounterSample, events))
                ),
            )
            with held_between_pauses(process, log) as jstat:
                events += jvms.poll_until(found, lambda events: of(CounterSample, events))
                logged, safepoints_ms = pauses_in(log), safepoints_in(log)
        assert max_heap_bytes(identify(process.pid)) == 64 << 20
    snapshot = snapshot_of(events)
    overall, stopped_ms = snapshot.overall, of(CounterSample, events)[-1].stopped_ms
    assert not of(Pause, events)
    assert stopped_ms == pytest.approx(sum(safepoints_ms), rel=0.05, abs=0.5)
    assert overall.pause_p50_ms is overall.pause_p99_ms is None
    if collector == "Shenandoah":
        # jstat counts its concurrent phases too. Its pauses are among the safepoints,
        # of which the latest waits for the phase that is under way.
        assert len(logged) - 1 <= overall.pause_count <= len(safepoints_ms)
        assert sum(logged[:-1]) <= overall.pause_total_ms <= sum(safepoints_ms) + 0.1
    else:
        assert overall.pause_count == len(logged) == sum(jstat.get(name, 0) for name in ("YGC", "FGC", "CGC"))
        assert overall.pause_total_ms == pytest.approx(jstat["GCT"] * 1000, abs=1)
    empty = {pane.name for pane in OVERVIEW if pane.content(snapshot).empty}
    assert empty.isdisjoint({"heap", "pauses", "allocation", "free-list", "exclusive-access"})
    if collector in ("Serial", "Parallel", "G1"):
        assert overall.collections == {"young": jstat["YGC"], "full": jstat["FGC"]}
        assert empty.isdisjoint({"scavenger", "compaction"})
        assert snapshot.points.floor
    else:
        assert overall.collections is None


def test_the_jvms_own_log_gives_each_pause_once_also_beside_the_private_one(tmp_path):
    log = tmp_path / "gc.log"
    with jvms.hotspot(*SERIAL, f"-Xlog:gc:file={log}", work=("steady", 10**6, 60, 1)) as process:
        jvms.wait_until(lambda: pauses_in(log))
        with watching(process) as found:
            events = jvms.poll_until(found, lambda events: of(Pause, events))
            found.set_trace({"exclusiveaccess": True})
            events += jvms.poll_until(found, lambda events: any(p.safepoint for p in of(Pause, events)))
            found.set_trace({"exclusiveaccess": False})
            events += jvms.poll_until(found, lambda events: len(of(Pause, events)) > 3)
    pauses = sorted(of(Pause, events), key=lambda pause: pause.gc_id)
    assert [pause.duration_ms for pause in pauses] == pauses_in(log)[: len(pauses)]
    assert not of(CountedPauses, events)
    assert snapshot_of(events).overall.pause_p99_ms is not None


def test_a_zgc_log_without_pauses_gives_the_floor_and_the_counters_give_the_pauses(tmp_path):
    options = (available("Z"), QUICK, "-Xmx64m", f"-Xlog:gc:file={tmp_path / 'gc.log'}")
    with jvms.hotspot(*options, work=("explicit", 10**6, 30, 1)) as process, watching(process) as found:
        events = jvms.poll_until(
            found, lambda events: of(CountedPauses, events) and snapshot_of(events).points.floor
        )
    assert snapshot_of(events).overall.pause_count == counted(events)


def outputs(process):
    listing = attach.command(identify(process.pid), None, "VM.log list", 60)
    return listing.partition("Log output configuration")[2]


def folders(process):
    return list(Path("/tmp").glob(f"tgcview-{process.pid}-*"))


def test_keys_switch_logging_totals_stay_exact_and_leaving_puts_the_jvm_back():
    with jvms.hotspot(*SERIAL, work=("steady", 10**6, 30, 1)) as process:
        before = outputs(process)
        with watching(process) as found:
            events = jvms.poll_until(found, lambda events: of(CountedPauses, events))
            found.set_trace({"scavengerSurvivalStats": True, "numa": True})
            assert re.search(r"age\S*=trace.*filecount=2,filesize=2(048K|M)", outputs(process))
            assert [folder.stat().st_mode & 0o777 for folder in folders(process)] == [0o700]
            events += jvms.poll_until(found, lambda events: len(of(Pause, events)) > 1)
            assert of(Pause, events)[-1].collections[0].copying.age_bytes
            found.set_trace({"scavengerSurvivalStats": False, "numa": False})
            assert (outputs(process), folders(process)) == (before, [])
            events += jvms.poll_until(found, lambda events: of(CountedPauses, events))
            assert [state.enabled for state in of(TraceState, events)] == [
                (),
                ("numa", "scavengerSurvivalStats"),
                (),
            ]
            assert snapshot_of(events).overall.pause_count == counted(events)
            found.set_trace({"allocation": True})
        assert (outputs(process), folders(process)) == (before, [])


def test_the_private_log_stays_small_and_is_followed_as_it_rotates(monkeypatch):
    monkeypatch.setattr(private_log, "_ROTATION", "filecount=2,filesize=8K")
    with jvms.hotspot(*SERIAL, work=("steady", 10**6, 60, 1)) as process, watching(process) as found:
        found.poll()
        found.set_trace({"exclusiveaccess": True})
        events = jvms.poll_until(found, lambda events: len(of(Pause, events)) > 30)

        def older_sizes():
            # The JVM removes a file just before it renames another to take its place.
            with suppress(FileNotFoundError):
                sizes = [path.stat().st_size for path in folders(process)[0].glob("*.?")]
                return len(sizes) > 1 and sizes

        sizes = jvms.wait_until(older_sizes)
    assert len(sizes) == 2 and max(sizes) < 9000
    numbers = [pause.gc_id for pause in of(Pause, events)]
    assert numbers == sorted(set(numbers))


def test_what_rotation_took_from_a_stalled_viewer_is_a_hole_and_not_a_time_without_pauses(monkeypatch):
    monkeypatch.setattr(private_log, "_ROTATION", "filecount=2,filesize=8K")
    with jvms.hotspot(*SERIAL, work=("steady", 10**6, 100, 1)) as process, watching(process) as found:
        events = jvms.poll_until(found, lambda events: of(CounterSample, events))
        found.set_trace({"exclusiveaccess": True})
        events += jvms.poll_until(found, lambda events: of(Pause, events))
        with watching(process) as other:
            ahead = counted(events) + 40
            jvms.poll_until(other, lambda events: of(CounterSample, events) and counted(events) > ahead)
        assert not of(Gap, events)
        later = jvms.poll_until(found, lambda events: any(p.gc_id >= ahead - 1 for p in of(Pause, events)))
    overall = snapshot_of([*events, *later]).overall
    span = datetime.fromisoformat(overall.end) - datetime.fromisoformat(overall.start)
    assert of(Gap, later)
    assert overall.elapsed_ms < span.total_seconds() * 1000 - 10


def test_leaving_turns_logging_off_although_the_socket_was_cleaned_away():
    with jvms.hotspot(*SERIAL) as process:
        before = outputs(process)
        with watching(process) as found:
            found.poll()
            found.set_trace({"allocation": True})
            Path(f"/tmp/.java_pid{process.pid}").unlink()
        assert (outputs(process), folders(process)) == (before, [])


VIEWER = """
import sys
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.hotspot import watcher
found = watcher(identify(int(sys.argv[1])))
found.poll(), found.set_trace({"allocation": True}), print(flush=True), input()
"""


def test_a_later_viewer_cleans_up_after_a_killed_one_but_not_after_a_living_one():
    with jvms.hotspot(*SERIAL) as process:
        before, command = outputs(process), [sys.executable, "-c", VIEWER, str(process.pid)]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=jvms.ROOT
        ) as viewer:
            viewer.stdout.readline()
            with watching(process) as found:
                found.poll()
            assert "tgcview-gc.log" in outputs(process)
            viewer.kill()
        with watching(process) as found:
            assert "earlier tgcview" in of(Notice, found.poll())[0].text
        assert (outputs(process), folders(process)) == (before, [])


def test_without_counters_the_notice_names_the_flag_and_a_key_still_gives_pauses():
    with jvms.hotspot(*SERIAL, "-XX:-UsePerfData") as process, watching(process) as found:
        assert "without -XX:-UsePerfData" in of(Notice, found.poll())[0].text
        found.set_trace({"allocation": True})
        jvms.poll_until(found, lambda events: of(Pause, events))
        process.terminate()
        process.wait()
        found.poll()
    assert not folders(process)


def test_with_attach_disabled_the_counters_are_still_shown_and_nothing_is_offered():
    with jvms.hotspot(*SERIAL, "-XX:+DisableAttachMechanism") as process, watching(process) as found:
        events = jvms.poll_until(found, lambda events: of(CountedPauses, events))
        assert ["DisableAttachMechanism" in notice.text for notice in of(Notice, events)] == [True]
        assert (found.probes, found.traceable) == ((), frozenset())
        with pytest.raises(TgcviewError, match="disabled"):
            found.probe("collect")
        assert "thread dump" not in process.output.read_text()
