"""A JVM's text that comes late, is rare among an application's, or is interleaved with another JVM's."""

import io
import json
import tarfile
import zipfile
from datetime import datetime, timedelta

import pytest

from tests.logs import header, pauses, report, sample, written
from tests.sources.files.test_exports import FIGURES, LOGS, figures, java_8, unwrapped
from tests.wrappers import table
from tgcview.events.vm import Skipped
from tgcview.sources.files.head import read_head
from tgcview.sources.files.source import FileSource

APPLICATION = "".join(f"INFO order {n * n} is paid{'.' * 200}\n" for n in range(1500))
LATE = APPLICATION + "\n".join(java_8(6)) + "\n"
JAVACORE = "reading/javacore-ci-prefix.txt"
PREFIXES = {
    "stern": lambda n, line: f"shop-7d4b9c5f6-x2xb{n + 4} app {line}",
    "aws logs tail": lambda n, line: f"2026-03-02T09:00:00.123000+00:00 ecs/app/0f3a{n} {line}",
    "RFC 5424": lambda n, line: f"<14>1 2026-03-02T09:00:00Z web{n} shop 77 - - {line}",
    "logfmt": lambda n, line: f"pod=shop-{n} msg={json.dumps(line)}",
}


def bundle(tmp_path, form, files):
    path = tmp_path / "bundle"
    if form == "folder":
        path.mkdir()
        for name, data in files.items():
            written(path, name, data)
    elif form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(path, "w:gz") as tar:
            for name, data in files.items():
                info = tarfile.TarInfo(name)
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
    return path


@pytest.mark.parametrize("form", ["folder", "zip", "tar.gz"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_collections_after_much_output_count_beside_a_recognised_file(tmp_path, form, encoding):
    files = {"a.txt": sample(JAVACORE), "catalina.out": (APPLICATION * 4 + LATE).encode(encoding)}
    assert figures(report(bundle(tmp_path, form, files))) == FIGURES


def test_collections_long_after_a_thread_dump_count(tmp_path):
    dump = 'Full thread dump OpenJDK 64-Bit Server VM:\n\n"main" #1 prio=5 tid=0x01 nid=0x2 runnable\n\n'
    assert figures(report(written(tmp_path, "catalina.out", dump + LATE))) == FIGURES


@pytest.mark.parametrize(("cut", "warned"), [(2, False), (4, True)])
def test_a_log_whose_longer_lines_were_cut_is_marked_as_not_whole(tmp_path, cut, warned):
    lines = [line[:100] if 1 <= n <= cut else line for n, line in enumerate(java_8(12))]
    batches = FileSource([written(tmp_path, "gc.log", "\n".join(lines) + "\n")]).batches()
    assert any(type(event) is Skipped and event.lost for batch in batches for event in batch.events) is warned


def test_a_javacore_after_much_output_is_read(tmp_path):
    alone = report(written(tmp_path, "alone", sample(JAVACORE)))
    late = report(written(tmp_path, "late", APPLICATION.encode() + sample(JAVACORE)))
    assert late["vm"] == alone["vm"] and late["vm"]["family"] == "openj9"


def test_a_script_that_searches_logs_is_not_a_lost_log(tmp_path):
    script = b'grep "[Full GC" gc.log\ngrep "[GC pause" gc.log\ngrep "[GC (" gc.log\n'
    assert not read_head(written(tmp_path, "pauses.sh", script)).lost
    assert read_head(written(tmp_path, "pieces", "GC(1) at 0.123\n" * 3)).lost


def test_the_order_is_judged_from_enough_of_the_jvms_lines(tmp_path):
    text = "java.lang.OutOfMemoryError: Metaspace\n" + APPLICATION + "\n".join(LOGS["openj9"][::-1]) + "\n"
    assert figures(report(written(tmp_path, "export", text))) == FIGURES


@pytest.mark.parametrize("form", ["%b %d, %Y @ %H:%M:%S.%f", "%m/%d/%Y, %I:%M:%S.%f %p"])
def test_the_times_of_kibana_and_azure_show_that_the_newest_is_first(form):
    lines = ["Full thread dump OpenJDK 64-Bit Server VM:", *(f"line {n}" for n in range(20))]
    start = datetime(2026, 3, 2, 12, 59, 55)
    rows = [((start + timedelta(seconds=n)).strftime(form), line) for n, line in enumerate(lines)]
    assert unwrapped(table([("@timestamp", "message"), *rows[::-1]]).encode()).decode().split() == (
        " ".join(lines).split()
    )


@pytest.mark.parametrize("prefix", PREFIXES)
def test_interleaved_jvms_are_read_apart(tmp_path, prefix):
    logs = LOGS["openj9"], (header(arguments=["-Xmx9m"]) + pauses(12, 17)).splitlines()
    rows = sorted((at, n, line) for n, lines in enumerate(logs) for at, line in enumerate(lines))
    text = "".join(PREFIXES[prefix](n, line) + "\n" for _, n, line in rows)
    runs = report(written(tmp_path, "export", text))["runs"]
    assert [run["summary"]["pause_count"] for run in runs] == [6, 6]
