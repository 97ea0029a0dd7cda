import gzip
import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests import logs
from tests.corpus import ROOT
from tests.heap.made_dumps import hprof, phd
from tgcview.errors import TgcviewError
from tgcview.sources.files import heap_dumps


@pytest.fixture
def report(tmp_path):
    return lambda data: logs.report(logs.written(tmp_path, "heap", data))


def classes(report):
    return {each["name"]: (each["objects"], each["shallow_bytes"]) for each in report["heap"]["classes"]}


@pytest.mark.parametrize(("id_size", "entry", "array"), [(4, 24, 112), (8, 32, 120)])
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_sizes_are_the_heaps_and_a_referent_is_not_held(report, id_size, entry, array, packed):
    found = report(packed(hprof(id_size)))
    assert (classes(found)["app.Entry"], classes(found)["byte[]"]) == ((50, 50 * entry), (100, 100 * array))
    assert found["heap"]["bytes"] - found["heap"]["held_bytes"] == 50 * array
    assert found["culprits"][0]["path"] == ["Audit.ENTRIES", "Entry[]", "50 × Entry"]
    assert "secret" not in json.dumps(found)


def test_a_portable_dump_has_paths_by_class(report):
    found = report(phd())
    assert (classes(found)["app.Entry"], classes(found)["byte[]"]) == ((50, 800), (50, 5600))
    assert found["culprits"][0]["path"] == ["Audit (static)", "Entry[]", "50 × Entry"]


@pytest.mark.parametrize(
    "whole", [hprof(), phd(), gzip.compress(hprof(entries=3000))], ids=["hprof", "phd", "gzip"]
)
def test_a_dump_that_was_cut_short_gives_what_it_has_and_says_so(report, whole):
    found = report(whole[: len(whole) * 2 // 3])
    assert 0 < found["heap"]["objects"] < report(whole)["heap"]["objects"]
    assert not found["heap"]["complete"] and "cut short" in found["notices"][0]["text"]


def test_a_length_that_lies_is_refused(report):
    with pytest.raises(TgcviewError, match="damaged heap dump: a length that leads out of its segment"):
        report(hprof(name_length=0xFFFFFFFF))
    at = hprof().index(b"\x1c\0\0\0\0") + 5
    with pytest.raises(TgcviewError, match="a record is longer than the file"):
        report(hprof()[:at] + b"\x7f" + hprof()[at + 1 :])


def test_more_objects_than_memory_can_hold_are_refused(report, monkeypatch):
    monkeypatch.setattr(heap_dumps, "most_objects", lambda: 10)
    for dump in (hprof(), phd()):
        with pytest.raises(TgcviewError, match="has over 10 objects"):
            report(dump)


def test_growth_goes_by_the_dumps_times_and_not_their_order(tmp_path):
    early = logs.written(tmp_path, "heapdump.20260301.120000.1.0001.phd", phd(10))
    late = logs.written(tmp_path, "heapdump.20260301.120100.1.0002.phd", phd(9000))
    assert logs.report(late, early)["findings"][0]["title"] == "Audit grew by 1.13 MiB in 1m00s"


def test_a_dump_in_a_logs_folder_is_offered_and_not_opened(tmp_path):
    logs.written(tmp_path, "gc.xml", logs.header() + logs.pauses(1, 3))
    logs.written(tmp_path, "java_pid1.hprof", hprof())
    found = logs.report(tmp_path)
    assert found["heap"] is None and found["summary"]["pause_count"] == 3
    assert any("java_pid1.hprof is a heap dump" in each["text"] for each in found["notices"])


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.sampled_from([hprof(4, 3), hprof(8, 3), phd(3)]),
    st.lists(
        st.tuples(st.floats(0, 0.999), st.sampled_from([0, 1, 2, 0x20, 0x22, 0x7F, 0x80, 0xFF])), max_size=4
    ),
    st.floats(0.02, 2),
)
def test_any_damage_gives_a_summary_or_a_refusal(report, whole, edits, kept):
    data = bytearray(whole)
    for where, value in edits:
        data[20 + int(where * (len(data) - 20))] = value
    try:
        heap = report(bytes(data[: max(20, int(kept * len(data)))]))["heap"]
    except TgcviewError as error:
        assert "heap" in str(error)
    else:
        assert 0 <= heap["held_bytes"] <= heap["bytes"]


def test_without_compiled_loops_the_result_is_the_same_with_a_notice(tmp_path):
    shutil.copytree(ROOT / "tgcview", tmp_path / "tgcview", ignore=shutil.ignore_patterns("*.so"))
    for dump in (hprof(), phd()):
        path = logs.written(tmp_path, "heap", dump)
        command = [sys.executable, "-m", "tgcview", "report", path, "--format", "json"]
        found = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
        assert (found["heap"], found["culprits"]) == tuple(map(logs.report(path).get, ("heap", "culprits")))
        assert "no compiled loops" in found["notices"][0]["text"]
