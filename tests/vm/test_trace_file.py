import re

import pytest
from msgspec.structs import replace

from tests.corpus import CORPUS, needs_corpus
from tests.logs import report
from tests.vm.helpers import WatchedVM
from tgcview import TgcviewError
from tgcview.events import trace, trace_collector, trace_heap, trace_regions
from tgcview.events.base import TraceRecord
from tgcview.events.options import OPTION_OF_RECORD, OPTIONS
from tgcview.formats.tgc.reader import TgcReader
from tgcview.vm_protocol.options import POLICIES

WALKS = ("terse", "dump")
MOST = ",".join(name for name in OPTIONS if name not in WALKS)
RUNS = [
    ("gencon", "midlife", "-Xmx32m -Xmn6m -Xgcthreads3", 0.4),
    ("gencon", "leak", "-Xmx4m", 9),
    ("optthruput", "fragment", "-Xms16m -Xmx64m", 0.3),
    ("optavgpause", "steady", "-Xmx8m -Xgcthreads1", 0.7),
    ("balanced", "midlife", "-Xmx48m -Dsim.numaNodes=3", 0.4),
    ("balanced", "fragment", "-Xmx96m -Dsim.numaNodes=1", 0.3),
    ("metronome", "fragment", "-Xmx48m", 0.2),
]


def read_back(path):
    reader = TgcReader()
    assert [line for line in path.read_text().split("\n") if not reader.feed(line)] == []
    reader.flush()
    return reader.take()


def whole_ms(row, *fields):
    return replace(row, **{field: int(getattr(row, field)) for field in fields})


def about(size):
    return pytest.approx(size, rel=0.006)


def as_printed(record):
    """The text has whole milliseconds for some times, and three digits for some sizes."""
    match record:
        case trace.CompactionTrace():
            times = "setup_ms", "move_ms", "fixup_ms", "root_fixup_ms"
            return replace(record, threads=tuple(whole_ms(each, *times) for each in record.threads))
        case trace_collector.ParallelTrace() if record.phase != "scavenge":
            return replace(
                record, threads=tuple(whole_ms(each, "busy_ms", "stall_ms") for each in record.threads)
            )
        case trace_regions.ProjectedStatsTrace():
            return replace(
                record, groups=tuple(replace(g, live_bytes=about(g.live_bytes)) for g in record.groups)
            )
        case trace_regions.CollectionSetTrace():
            groups = (
                replace(g, bytes_before=about(g.bytes_before), bytes_after=about(g.bytes_after))
                for g in record.groups
            )
            return replace(record, groups=tuple(groups))
    return record


@pytest.mark.parametrize(("policy", "workload", "options", "seconds"), RUNS)
def test_the_file_read_back_gives_every_record_of_the_run(tmp_path, policy, workload, options, seconds):
    watched = WatchedVM(workload, f"-Xgcpolicy:{policy} {options} -Xtgc:{MOST},file={tmp_path}/gc.tgc")
    watched.run(seconds).vm.collect()
    live, read = watched.of(TraceRecord), read_back(tmp_path / "gc.tgc")
    assert len(read) == len(live) > 10
    for record, found in zip(live, read, strict=True):
        assert as_printed(record) == found


@pytest.mark.parametrize("policy", ["gencon", "optthruput", "balanced"])
def test_the_walks_read_back_give_the_same_totals(tmp_path, policy):
    watched = WatchedVM("steady", f"-Xgcpolicy:{policy} -Xmx4m -Xtgc:terse,dump,file={tmp_path}/gc.tgc")
    watched.run(0.005).vm.collect()
    *live, last = watched.of(TraceRecord)
    assert {type(record) for record in live} == {trace_heap.HeapWalkTrace, trace_heap.FreeGapsTrace}
    assert read_back(tmp_path / "gc.tgc") == [*live, replace(last, whole=False)]


@pytest.mark.parametrize("policy", POLICIES)
def test_the_log_and_the_trace_together_report_what_the_live_run_did(tmp_path, policy):
    log, tgc = tmp_path / "gc.xml", tmp_path / "gc.tgc"
    options = [f"-Xgcpolicy:{policy}", "-Xmx48m", f"-Xverbosegclog:{log}", f"-Xtgc:{MOST},file={tgc}"]
    live = report("sim:midlife", duration="0.4s", vm_options=options)
    read = report(log, tgc)
    counts = [{name: found["records"] for name, found in each["trace"].items()} for each in (live, read)]
    assert counts[0] == counts[1] != {}
    assert read["skipped"]["lines"] == 0
    assert read["summary"]["pause_total_ms"] == live["summary"]["pause_total_ms"]
    assert (
        read["detail"]["allocating_threads"] == live["detail"]["allocating_threads"] or policy == "metronome"
    )


def shapes(text):
    """The lines with their numbers, names and spacing taken out, and runs of cells as one."""
    text = re.sub(
        r"(?m)^([0-9A-F]{16} \|)[^|]*|^\"[^\"]*\"|[\w/$]*[/$][\w/$;]*|\[+[A-Z]?|[A-Z][a-z]{2} \d\d", "0", text
    )
    text = re.sub(
        r"\b(0?x)?(?=[a-fA-F]*\d)[0-9a-fA-F]+(\.\d+)?[bkmg%*]?(?!\w)|(?<=_)[\d.%]+|NoRgn|\d+", "0", text
    )
    text = text.replace("after Compact", "after CopyForward")
    return {re.sub(r"[\s0_*%|]+", " ", line).strip() for line in text.split("\n")}


@needs_corpus
@pytest.mark.parametrize(
    ("policy", "names"),
    [
        (
            "gencon",
            "backtrace cardcleaning compaction concurrent exclusiveaccess excessivegc freeList freeListSummary",
        ),
        ("gencon", "heap largeAllocation numa parallel scavengerMemoryStats scavengerSurvivalStats"),
        ("balanced", "copyForward dynamicCollectionSet intelligentCompact parallel projectedStats"),
        ("balanced", "allocationContext interRegionReferences rememberedSetCardList writeOnceCompactTiming"),
        ("metronome", "heap"),
    ],
)
def test_every_line_has_the_words_of_a_line_that_openj9_wrote(tmp_path, policy, names):
    folder = CORPUS / "openj9" / "tgc"
    real = "".join(next(folder.glob(f"{policy}-{name}.*")).read_text() for name in names.split())
    tgc = f"-Xtgc:{names.replace(' ', ',')},file={tmp_path}/gc.tgc"
    WatchedVM("midlife", f"-Xgcpolicy:{policy} -Xms56m -Xmx56m -Xcompactgc -Dsim.numaNodes=1 {tgc}").run(
        0.7 if policy == "gencon" else 0.4
    )
    written = shapes((tmp_path / "gc.tgc").read_text())
    assert (len(written) > 8, written - shapes(real)) == (True, set())


def test_an_option_switched_on_while_running_goes_to_the_file_too(tmp_path):
    (tmp_path / "gc.tgc").write_text("an earlier run\n")
    watched = WatchedVM("steady", f"-Xmx16m -Xtgc:FILE={tmp_path}/gc.tgc").run(0.05)
    watched.ti.set_trace_options(watched.thread, {"scavengerSurvivalStats": True})
    assert read_back(tmp_path / "gc.tgc") == []
    watched.run(0.05)
    assert read_back(tmp_path / "gc.tgc") == watched.of(TraceRecord)
    assert {OPTION_OF_RECORD[type(record)] for record in watched.of(TraceRecord)} == {
        "scavengerSurvivalStats"
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-Xtgc:numa,file={0}/no/gc.tgc", "Cannot write the trace file"),
        ("-Xtgc:numa,file=", "give a name after file="),
        ("-Xtgc:file={0}/gc -Xverbosegclog:{0}/gc", "a file of its own"),
        ("-Xtgc:rootscan", "Did you mean rootscantime"),
    ],
)
def test_a_trace_that_cannot_be_written_says_why(tmp_path, options, cause):
    with pytest.raises(TgcviewError, match=cause):
        WatchedVM("steady", options.format(tmp_path))
