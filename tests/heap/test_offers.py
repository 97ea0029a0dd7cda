"""The dump that an OutOfMemoryError left is offered."""

import os

import pytest

from tests import jvms, logs
from tests.corpus import ROOT
from tests.driver import dashboard, driven
from tests.heap.made_dumps import hprof
from tests.jvms import each_family, wait_until
from tgcview.events.vm import Notice
from tgcview.session.session import Session
from tgcview.sources.jvm.source import JvmSource

ERROR = "java.lang.OutOfMemoryError: Java heap space\n"
GC_LOG = logs.header() + logs.pauses(1, 3)


def offered(*paths):
    texts = (each["text"] for each in logs.report(*paths)["notices"])
    return [text.partition(" is a heap dump")[0] for text in texts if " is a heap dump" in text]


@pytest.mark.parametrize(
    ("log", "names"),
    [
        (f"{ERROR}Dumping heap to /elsewhere/oom.bin ...\n", ["oom.bin"]),
        (f"{ERROR}Dumping heap to C:\\dumps\\other.hprof ...\n", ["other.hprof"]),
        (f"{ERROR}Dumping heap to gone.hprof ...\n", ["java_pid7.hprof", "other.hprof"]),
        (ERROR, ["java_pid7.hprof", "other.hprof"]),
        (GC_LOG, ["java_pid7.hprof"]),
    ],
    ids=["named", "named on Windows", "named but gone", "beside an error", "beside a GC log"],
)
def test_a_dump_that_a_log_names_or_has_beside_it_is_offered(tmp_path, log, names):
    for name in ("oom.bin", "other.hprof", "java_pid7.hprof"):
        logs.written(tmp_path, name, hprof())
    assert sorted(offered(logs.written(tmp_path, "out.log", log))) == names


def test_an_old_dump_an_empty_one_and_one_that_is_open_are_not_offered(tmp_path):
    log = logs.written(tmp_path, "gc.xml", GC_LOG)
    os.utime(logs.written(tmp_path, "java_pid1.hprof", hprof()), (0, 0))
    (tmp_path / "java_pid2.hprof").touch()
    assert offered(log, logs.written(tmp_path, "java_pid3.hprof", hprof())) == []


@driven
async def test_a_key_opens_the_dump_and_goes_back(tmp_path):
    logs.written(tmp_path, "java_pid7.hprof", hprof())
    async with dashboard(logs.written(tmp_path, "gc.xml", GC_LOG)) as app:
        await app.until("Press U to see what holds the heap.")
        await app.press("U")
        await app.until("Audit.ENTRIES")
        await app.press("U")
        await app.until(lambda: "gc.xml" in app.text and "Audit.ENTRIES" not in app.text)


@each_family
def test_a_live_jvms_dump_is_offered_once(java, tmp_path):
    options = ["-Xmx20m", "-XX:+HeapDumpOnOutOfMemoryError", f"-XX:HeapDumpPath={tmp_path}"]
    options += ["-Xdump:system:none", "-Xdump:heap:defaults:range=1..1"] * (java == jvms.OPENJ9)
    with jvms.started(java, *options, work=("map", 8000), source=ROOT / "tests/java/Holding.java") as process:
        session = Session(JvmSource(process.pid))
        session.start()
        wait_until(lambda: session.status.state == "ended")
        session.close()
    paths = [each.heap_dump for each in session.snapshot().readings_of(Notice) if each.heap_dump]
    assert paths and len(set(paths)) == len(paths) and all(path.startswith(str(tmp_path)) for path in paths)
