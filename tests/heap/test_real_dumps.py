import json
import subprocess

import pytest

from tests import jvms, logs
from tests.corpus import ROOT
from tgcview.formats.histogram import read_histogram, source_name

LEAKS = ROOT / "tests/java/Leaks.java"


def dumps(java, folder, mode, count, *options):
    """The files, and the program's output."""
    paths = [folder / f"heap{n}.{'phd' if java == jvms.OPENJ9 else 'hprof'}" for n in range(count)]
    quick = ["-Xquickstart"] if java == jvms.OPENJ9 else ["-XX:TieredStopAtLevel=1"]
    command = jvms.command(java, "-Xmx200m", *quick, *options, work=[mode, *paths], source=LEAKS)
    return paths, subprocess.run(command, capture_output=True, text=True, check=True).stdout


@jvms.each_family
@pytest.mark.parametrize(
    ("mode", "field", "content"),
    [
        ("map", "Leaks$Audit.ENTRIES", "Entry"),
        ("listeners", "Leaks$Bus.listeners", "Listener"),
        ("thread-locals", "Leaks$Requests.SEEN", "Context"),
        ("queue", "Leaks$Outbox.pending", "Job"),
        ("links", "Leaks$Outbox.first", "Link"),
        ("sessions", "Leaks$Session", "Session"),
        ("subclass", "Leaks$Recent.BY_ID", "Entry"),
        ("histories", "Leaks$Account.history", "Entry"),
        ("tasks", "Leaks$Tasks.WAITING", "Job"),
        ("shared", "Leaks$Index.BY_TIME", "Entry"),
        ("loaders", "Leaks$Plugins.LOADED", "Plugin"),
        ("soft", None, None),
        ("moved", None, None),
    ],
)
def test_growth_names_the_leak_and_not_the_larger_cache(java, tmp_path, mode, field, content):
    found = logs.report(*dumps(java, tmp_path, mode, 2)[0])
    grown = [each for each in found["culprits"] if each["kind"] == "growth"]
    name = field and java == jvms.OPENJ9 and field.partition(".")[0]
    assert [(each["name"], each["path"][-1].rpartition("$")[2]) for each in grown] == [
        (name or field, content)
    ] * bool(field)
    assert ("Other paths lead" in json.dumps(found["findings"])) == (mode == "shared")
    assert (
        next(each for each in found["culprits"] if each["kind"] == "holder")["path"][-1]
        == "15,000 × Leaks$Product"
    )
    assert "battery" not in json.dumps(found)


@jvms.needs_hotspot
@pytest.mark.parametrize(("mode", "names"), [("stuck-finalizer", ["Leaks$Handle"]), ("finalizer", [])])
def test_objects_are_held_only_by_a_finalizer_that_falls_behind(tmp_path, mode, names):
    found = logs.report(*dumps(jvms.HOTSPOT, tmp_path, mode, 2, "-Xmn150m")[0])
    grown = [(each["name"], each["path"][0]) for each in found["culprits"] if each["kind"] == "growth"]
    assert grown == [(name, "the finalizer's queue") for name in names]


@jvms.needs_hotspot
def test_a_leak_in_a_threads_task_names_that_thread_and_not_the_first(tmp_path):
    found = logs.report(*dumps(jvms.HOTSPOT, tmp_path, "worker", 2)[0])
    (grown,) = (each for each in found["culprits"] if each["kind"] == "growth")
    assert (grown["name"], grown["thread"]) == ("Leaks$Collector.done", "collecting")
    assert grown["path"][0] == "thread “collecting”"


@jvms.needs_hotspot
@pytest.mark.parametrize(
    "option", ["-XX:+UseSerialGC", "-XX:-UseCompressedOops", "-XX:ObjectAlignmentInBytes=32"]
)
def test_counts_and_sizes_agree_with_the_jvms_histogram(tmp_path, option):
    paths, output = dumps(jvms.HOTSPOT, tmp_path, "sessions", 1, "-Xshare:off", "-Dhistogram=true", option)
    found, own = logs.report(*paths)["heap"], read_histogram(output, 0, live_only=True)
    ours = {each["name"]: (each["objects"], each["shallow_bytes"]) for each in found["classes"]}
    # The JVM's own threads make and drop a few strings between the two.
    steady = [
        each
        for each in own.classes
        if "Leaks$" in each.name or "TreeMap" in each.name or each.name.endswith("Thread")
    ]
    steady = [each for each in steady if "Lambda" not in each.name]
    assert len(steady) > 5 and [ours[each.name] for each in steady] == [
        (each.objects, each.size_bytes) for each in steady
    ]
    assert (found["objects"], found["bytes"]) == pytest.approx(
        (own.total_objects, own.total_bytes), rel=0.002
    )


@jvms.needs_openj9
def test_a_portable_dump_agrees_with_openj9s_own_reader(tmp_path):
    (path,), _ = dumps(jvms.OPENJ9, tmp_path, "map", 1)
    modules = ["--add-modules", "openj9.dtfj", "--add-exports", "openj9.dtfj/com.ibm.dtfj.phd=ALL-UNNAMED"]
    command = [jvms.OPENJ9, *modules, ROOT / "tests/java/CountPhd.java", path]
    rows = [line.split() for line in subprocess.check_output(command, text=True).splitlines()]
    # Its reader leaves out the padding to the 16 bytes that every object takes in the heap.
    theirs = {
        source_name(name.replace("/", ".")): (int(count), max(int(size), 16 * int(count)))
        for name, count, size in rows
    }
    heap = logs.report(path)["heap"]
    ours = {each["name"]: (each["objects"], each["shallow_bytes"]) for each in heap["classes"]}
    # Its reader lists the classes' own objects apart from the heap.
    counts = [count for name, (count, _) in theirs.items() if name != "java.lang.Class"]
    assert heap["objects"] - ours["java.lang.Class"][0] == sum(counts)
    same_name = [name for name in theirs if "0x" not in name and name != "java.lang.Class"]
    assert {name: ours[name] for name in same_name} == {name: theirs[name] for name in same_name}
