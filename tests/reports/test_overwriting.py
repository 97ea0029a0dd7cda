"""-o replaces an earlier report, and never what is input or holds evidence."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from tests import jvms
from tests.corpus import DATA
from tests.logs import header, pauses, sample, written

LOG = header() + pauses(1, 10)
TGCVIEW = [sys.executable, "-m", "tgcview"]
EVIDENCE = {
    "verbose GC": LOG,
    "gzip": gzip.compress(LOG.encode()),
    "UTF-16": LOG.encode("utf-16"),
    "trace": sample("midlife-base.tgc"),
    "recording": (DATA / "recordings" / "version-1.rec").read_bytes(),
    "unpacked recording": '{"tgcview":"recording","version":1}\n',
    "a HotSpot that has just started": "[0.004s][info][gc] Using G1\n",
    "Java 8": "1.234: [GC (Allocation Failure)  8192K->512K(31488K), 0.0012 secs]\n",
    "javacore": "0SECTION       TITLE subcomponent dump routine\n",
    "heap dump": b"JAVA PROFILE 1.0.2\0\0\0\0\x08",
    "thread dump": 'Full thread dump OpenJDK 64-Bit Server VM\n"main" #1\n',
    "crash report": "#\n# A fatal error has been detected by the Java Runtime Environment:\n",
    "application log": "2026-03-01 12:00:00 INFO started\n",
    "a log after much other text": "hello\n" * 50_000 + LOG,
}


@pytest.fixture
def log(tmp_path):
    return written(tmp_path, "gc.xml", LOG)


@pytest.mark.parametrize("content", EVIDENCE.values(), ids=EVIDENCE)
def test_evidence_is_not_replaced_whatever_it_is_called(run, log, tmp_path, content):
    target = written(tmp_path, "out.txt", content)
    before = target.read_bytes()
    status, _, err = run("report", log, "-o", target)
    assert (status, "not an earlier report" in err, target.read_bytes()) == (2, True, before)


@pytest.mark.parametrize("format", ["text", "markdown", "html", "json", "csv"])
def test_an_earlier_report_is_replaced_even_among_the_logs(run, log, tmp_path, format):
    target = tmp_path / "report.log"
    assert run("report", DATA / "leak-to-oom.xml.gz", "-f", format, "-o", target)[0] == 0
    before = target.read_bytes()
    assert run("report", tmp_path, "-f", format, "-o", target)[0] == 0
    assert target.read_bytes() != before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("report -f text -o gc.log gc.log.0", "holds a log"),
        ("report logs -o logs/new.txt", "in the folder that is being read"),
        ("report gc.xml -o link.txt", "is the input"),
        ("report gc.xml --record same.json -o ./same.json", "is the recording"),
        ("compare earlier.json gc.xml -o earlier.json", "is the input"),
        ("compare logs gc.xml -o logs/new.txt", "in the folder that is being read"),
        ("whatif gc.xml -o link.txt", "is the input"),
        ("run -o same.json --record same.json -- java Main", "is the recording"),
        ("run -o gc.txt -- java -Xlog:gc:file=gc.txt:time Main", "in the program's command"),
        ("run --record gc.log -- java -Xverbosegclog:gc.log,5,100 Main", "in the program's command"),
        ("run -o earlier.json -- java Main --input=earlier.json", "in the program's command"),
        ("run -o link.txt -- java Main", "holds a log"),
    ],
)
def test_input_is_not_replaced(run, log, tmp_path, words, cause):
    run("report", log, "-o", "earlier.json")
    Path("logs").mkdir()
    for name, text in {"gc.log": "", "gc.log.0": LOG, "logs/gc.xml": LOG, "logs/new.txt": ""}.items():
        Path(name).write_text(text)
    Path("link.txt").symlink_to(log)

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*.*")}

    before = files()
    status, _, err = run(*words.split())
    assert (status, cause in err, files()) == (2, True, before)


def test_redirected_standard_input_is_not_replaced(run, log, tmp_path):
    run("report", log, "-o", "earlier.json")
    with Path("earlier.json").open() as file:
        words = [*TGCVIEW, "compare", "-", log, "-o", "earlier.json"]
        done = subprocess.run(words, stdin=file, capture_output=True, text=True)
    assert (done.returncode, "is the input" in done.stderr) == (2, True)


@jvms.needs_hotspot
def test_a_file_that_the_watched_jvm_has_open_is_not_replaced_even_while_it_is_empty(run, tmp_path):
    with jvms.hotspot(f"-Xlog:stringdedup:file={tmp_path}/quiet.txt") as process:
        status, _, err = run("report", process.pid, "-o", "quiet.txt")
    assert (status, "is the input" in err) == (2, True)
