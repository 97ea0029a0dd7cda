"""Culprits in each format, the simulated VM, and key d."""

import csv
import json
import re
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tgcview
from tests import jvms
from tests.corpus import CORPUS, DATA
from tests.diagnose.running import DEPOT, DIAGNOSE, diagnosing, outcome, probe
from tests.driver import dashboard, driven
from tests.thread_dumps import FOLDER, blocked, locked, parked, printed, thread
from tgcview import reports
from tgcview.events.diagnosis import Diagnosed, ProbeRecord
from tgcview.panels.findings import verdict
from tgcview.panels.stacks import shortened
from tgcview.session.request import Request
from tgcview.ui import diagnosing as key_d

HOSTILE = "=<b>[x](y)\x1b[2J"


def diagnosis_of(path, format):
    return "".join(reports.diagnosis_pieces(Request([str(path)]).read_all(), format))


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_report_on_thread_dumps_leads_with_every_stack_of_the_cycle_and_has_no_empty_pane(format):
    text = tgcview.report(FOLDER / "long-17.txt.gz", format=format)
    culprits = text[text.index("Culprits") : text.index("Summary")]
    assert all(f"Thread “{name}”" in culprits for name in ("north", "east", "south"))
    assert (
        "▶ Faults.lambda$mixedDeadlock" in culprits
        and "cache-loader" in culprits
        and "report-writer" in culprits
    )
    assert not re.search("NUMA|Compaction|Pauses", text)


def test_the_text_of_a_diagnosis_fits_two_screens():
    lines = diagnosis_of(FOLDER / "long-17.txt.gz", "text").splitlines()
    assert len(lines) <= 2 * 48 and max(map(len, lines)) <= 100


@pytest.mark.parametrize("format", ["text", "markdown", "html", "csv"])
def test_names_and_frames_stay_text(tmp_path, format):
    owner = thread(1, HOSTILE, "TIMED_WAITING", f"at Shop.{HOSTILE}(Shop.java:1)", locked())
    (tmp_path / "dump.txt").write_text(printed(owner, *map(blocked, range(2, 7))))
    text = diagnosis_of(tmp_path / "dump.txt", format)
    assert "\x1b" not in text and "Shop.java:1" in text
    if format == "csv":
        (row,) = csv.DictReader(text.splitlines())
        assert (row["kind"], row["thread"][:5]) == ("lock", "'=<b>")
    elif format != "text":
        assert "<b>[x]" not in re.sub("```.*?```", "", text, flags=re.S)


@given(
    st.lists(
        st.sampled_from(
            ["java.A.a(A.java:1)", "java.B.b(B.java:2)", "app.C.c(C.java:3)", "app.D.d()", "..."]
        ),
        min_size=1,
    ),
    st.integers(4, 12),
)
def test_a_shortened_stack_is_short_and_marks_the_applications_innermost_frame(stack, most):
    lines, own = shortened(stack, most), [frame for frame in stack if frame.startswith("app.")]
    assert len(lines) <= most and [line[2:] for line in lines if line[0] == "▶"] == own[:1]


def test_the_corpus_cases_on_threads():
    if not (cases := CORPUS / "faults" / "cases.json").exists():
        pytest.skip("there is no corpus")
    chosen = [case for case in json.loads(cases.read_text()) if case["topic"] == "threads"]
    assert chosen
    for case in chosen:
        report = json.loads(tgcview.report(cases.parent / case["file"], format="json"))
        assert re.search(case["says"], report["findings"][0]["title"]) and report["culprits"][0]["stack"]


def test_the_simulated_vm_gives_its_threads_through_the_tooling_interface(tmp_path):
    # Long enough to judge its threads' CPU, while its caches are still warming up.
    with diagnosing("sim", "--duration", "4.5s", "--record", tmp_path / "sim.rec") as process:
        status, report, _ = outcome(process)
    assert (status, report["source"]["kind"], report["threads"]["blocked"] is None) == (0, "simulated", False)
    assert not {"cpu", "lock", "deadlock", "threads"} & {each["kind"] for each in report["culprits"]}
    assert probe(report, "threads")["taken"] >= 2
    busiest = report["threads"]["top"][0]
    assert 0 < busiest["cpu_percent"] <= 100 and re.match(r"[\w.$]+\(", busiest["stack"][0])
    text = diagnosis_of(tmp_path / "sim.rec", "text")
    assert "not from a real JVM" in text and "Probes: dump the threads" in text


def test_the_simulated_leak_has_its_holder_and_its_growth_named():
    with diagnosing("sim:leak", "--duration", "5m", vm_options=["-Xmx96m"]) as process:
        _, report, _ = outcome(process)
    found = {(each["kind"], each["name"]) for each in report["culprits"]}
    assert {("growth", "variable “kept”"), ("holder", "variable “kept”")} <= found


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "Give a JVM's pid"),
        ([DATA / "gencon.xml.gz"], "tgcview report"),
        (["sim:nothing"], "workload"),
        (["sim", "--duration", "soon"], "not a duration"),
        (["999999999"], "999999999"),
    ],
)
def test_bad_usage_is_one_line(words, said):
    done = subprocess.run([*DIAGNOSE, *words], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), done.stdout) == (2, 1, "") and said in done.stderr


@jvms.needs_hotspot
@driven
async def test_key_d_asks_shows_progress_and_ends_at_the_stacks(monkeypatch):
    monkeypatch.setattr(key_d, "WHOLE_S", 1)
    with jvms.hotspot(work=["transfer"], source=DEPOT) as jvm:
        async with dashboard(jvm.pid, size=(80, 24)) as app:
            await app.press("d")
            await app.until("The JVM stops for")
            await app.press("escape")
            assert app.app._diagnosis is None
            await app.press("d", "y")
            await app.until("Dump and analyse the heap?")
            await app.press("escape")
            await app.until("d stops it")
            await app.until("▶ Depot.lambda$transfer")
            assert "Deadlock between “forklift-0” and “forklift-1”" in app.text
            await app.press("d")
            await app.until("Probe for its culprit")
            await app.press("y")
            await app.until("d stops it")
            await app.press("d")
            await app.until(lambda: app.app._diagnosis is None)
            result = app.app.view.snapshot.readings_of(Diagnosed)[-1]
            assert ([each.name for each in result.probes], result.cut_short) == (
                ["threads"],
                "It was stopped.",
            )


@driven
async def test_key_d_on_a_log_says_what_it_needs():
    async with dashboard(DATA / "gencon.xml.gz") as app:
        await app.press("d")
        await app.until("Only a running VM can be diagnosed")


def test_a_lock_with_no_known_owner_has_its_short_name_in_the_title(tmp_path):
    waiters = (thread(n, f"w{n}", "WAITING", *parked(9), "at Shop.pay(Shop.java:5)") for n in range(1, 10))
    (path := tmp_path / "dump.txt").write_text(printed(*waiters))
    assert "Warning: Threads wait for a ReentrantLock, in Shop.pay" in diagnosis_of(path, "text")


def test_the_thread_that_answers_probes_is_not_among_the_busiest(tmp_path):
    names = "Attach Listener", "checkout"
    dumps = (
        f"2026-03-01 12:00:{at:02}\n"
        + printed(*(thread(n, name, "RUNNABLE", cpu_ms=100 * at) for n, name in enumerate(names, 1)))
        for at in (1, 11)
    )
    (path := tmp_path / "dumps.txt").write_text("".join(dumps))
    text = diagnosis_of(path, "text")
    assert "checkout" in text and "Attach Listener" not in text


@pytest.mark.parametrize("dumps", [0, 2])
def test_a_clean_verdict_says_if_the_heap_was_not_looked_into(tmp_path, dumps):
    idle = printed(thread(1, "main", "RUNNABLE"))
    (path := tmp_path / "dumps.txt").write_text("".join(f"2026-03-01 12:00:{at}\n{idle}" for at in (10, 30)))
    snapshot = Request([str(path)]).read_all()
    diagnosed = Diagnosed(0, 30, (ProbeRecord("heap", "Dump", "heavy", "holders", taken=dumps),))
    said = verdict(replace(snapshot, findings=(), readings={Diagnosed: (diagnosed,)}))
    assert said.startswith("Nothing wrong") and ("a leak could be missed" in said) == (not dumps)
