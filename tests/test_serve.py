import json
import re
import resource
import shutil
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.corpus import DATA, ROOT
from tests.javacores import javacore
from tests.logs import header, pause, pauses, rotated, sample, written
from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Status
from tgcview.events.counters import EarlierPauses, PauseTotal
from tgcview.events.gc import Pause
from tgcview.events.vm import VmInfo
from tgcview.reports import metrics

SERVE = [sys.executable, "-m", "tgcview", "serve"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
needs_prometheus = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="Prometheus is not installed"
)


def get(url):
    with DIRECT.open(url, timeout=60) as response:
        return response.read().decode()


def eventually(ask):
    deadline = time.monotonic() + 120
    while not (answer := ask()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return answer


class Server:
    def __init__(self, process):
        self.process = process
        self.address = re.search(r"http://(127\.0\.0\.1:\d+)/metrics", process.stderr.readline())[1]

    def text(self):
        return get(f"http://{self.address}/metrics")

    def of(self, source):
        """By name, followed by the values of any other labels."""
        return {
            " ".join([s.name[8:], *(v for k, v in sorted(s.labels.items()) if k != "source")]): s.value
            for family in text_string_to_metric_families(self.text())
            for s in family.samples
            if s.labels["source"] == source
        }

    def when(self, source, name, least=1):
        return eventually(lambda: found if (found := self.of(source)).get(name, 0) >= least else None)


@contextmanager
def serving(folder, *arguments, **options):
    command = [*SERVE, "--listen", "127.0.0.1:0", *arguments]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    written(folder, "ten.xml", header() + pauses(1, 10))
    written(
        folder, 'a"b\\c.xml', "".join(pause(n, serial=n * 10).replace("scavenge", f"t{n}") for n in range(40))
    )
    written(folder, "set.xml.001", rotated(1, 3))
    written(folder, "set.xml.002", rotated(4, 5))
    written(folder, "core.txt", javacore())
    for name in ("leak-to-oom.xml", "metronome.xml"):
        written(folder, name, sample(name))
    with serving(
        folder, *sorted(path.name for path in folder.iterdir()), "missing.xml", "sim:steady"
    ) as server:
        eventually(lambda: server.text().count("\ntgcview_runs_total") == 7)
        yield server


def test_the_figures_are_in_base_units(fleet):
    found = fleet.when("ten.xml", "gc_pauses_total", 10)
    expected = {
        "source_up": 1,
        "vm_info openj9 gencon test": 1,
        "gc_paused_seconds_total": 0.055,
        "gc_pause_max_seconds": 0.01,
        "gc_pause_duration_seconds_bucket 0.0025": 2,
        "gc_pause_duration_seconds_bucket 0.005": 5,
        "gc_pause_duration_seconds_bucket +Inf": 10,
        "gc_collections_total scavenge": 10,
        "gc_collections_total global": 0,
        "allocated_bytes_total": 10_000,
        "heap_after_gc_bytes": 2000,
        "heap_max_bytes": 64 << 20,
        "findings critical": 0,
    }
    assert {name: found.get(name) for name in expected} == expected


def test_a_figure_that_the_source_lacks_is_absent(fleet):
    assert [name for name in fleet.of("ten.xml") if name.startswith(("process", "native", "container"))] == []
    assert [name for name in fleet.when("metronome.xml", "gc_pauses_total") if "duration" in name] == []
    assert [name for name in fleet.when("core.txt", "heap_used_bytes") if name.startswith("gc_")] == []


def test_labels_are_bounded_and_nothing_is_lost_to_that(fleet):
    found = fleet.when('a"b\\c.xml', "gc_pauses_total", 40)
    counts = [count for name, count in found.items() if name.startswith("gc_collections")]
    assert (len(counts), sum(counts)) == (metrics.MAX_TYPES + 1, 40)


def test_a_rotated_set_is_one_source_and_a_missing_file_is_down(fleet):
    assert fleet.when("set.xml", "gc_pauses_total", 5)["runs_total"] == 1
    assert {name for name, value in fleet.of("missing.xml").items() if value} == {"source_state failed"}


def test_logs_whose_names_differ_in_a_number_are_sources_of_their_own(tmp_path):
    written(tmp_path, "node-101.log", header() + pauses(1, 2))
    written(tmp_path, "node-102.log", header(0.5) + pauses(1, 3, 0.5))
    with serving(tmp_path, "node-101.log", "node-102.log") as server:
        found = [server.when(f"node-{number}.log", "gc_pauses_total") for number in (101, 102)]
    assert [(each["gc_pauses_total"], each["runs_total"]) for each in found] == [(2, 1), (3, 1)]


def test_the_overhead_of_a_jvm_that_paused_before_it_was_watched_agrees_with_the_counters():
    analyser = Analyser(Span())
    earlier = EarlierPauses(1e9, (PauseTotal("young", 50, 650.0),))
    analyser.add(0, [VmInfo("hotspot", 1e9 + 99), earlier, Pause(1e9 + 99.75, duration_ms=250.0)])
    snapshot = analyser.snapshot(Status())
    samples = [*metrics.of_all_runs(snapshot, [0] * 16), *metrics.of_chosen_run(snapshot)]
    names = ("gc_overhead_ratio", "gc_paused_seconds", "observed_seconds")
    assert [s.value for name in names for s in samples if s.family == name] == [0.009, 0.9, 100]


def test_the_default_port_is_not_that_of_the_jmx_exporter():
    done = subprocess.run([*SERVE, "--help"], capture_output=True, text=True, timeout=120)
    assert "127.0.0.1:19404" in done.stdout


def test_sources_of_many_files_each_need_only_a_few_descriptors_each(tmp_path):
    for number in range(25):
        (folder := tmp_path / str(number)).mkdir()
        for run in range(8):
            written(folder, f"gc-{run}0000.xml", header(run * 60) + pauses(1, 1, run * 60))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    with serving(tmp_path, *(f"./{number}" for number in range(25)), preexec_fn=limit) as server:
        eventually(lambda: len(re.findall(r"\ntgcview_gc_pauses_total\S+ 8.0", server.text())) == 25)
        assert psutil.Process(server.process.pid).num_fds() < 100


def test_counters_go_on_across_a_restart_and_the_old_runs_findings_go(tmp_path):
    log = written(tmp_path, "gc.xml", sample("leak-to-oom.xml"))
    with serving(tmp_path, "gc.xml", "late.xml", "-") as server:
        before = server.when("gc.xml", "finding heap-exhausted critical")
        log.write_text((header() + pauses(1, 3)).replace("2026-", "2099-"))
        after = server.when("gc.xml", "gc_pauses_total", before["gc_pauses_total"] + 3)
        assert (after["runs_total"], after["findings critical"], after["gc_pause_max_seconds"]) == (
            2,
            0,
            0.003,
        )
        assert after["gc_overhead_ratio"] == pytest.approx(
            after["gc_paused_seconds_total"] / after["observed_seconds_total"], abs=1e-6
        )
        assert [n for n in before if re.search("_total|_bucket", n) and after[n] < before[n]] == []

        written(tmp_path, "late.xml", header() + pauses(1, 2))
        assert server.when("late.xml", "gc_pauses_total", 2)["source_up"] == 1

        server.process.stdin.write(header() + pauses(1, 4))
        server.process.stdin.close()
        ended = server.when("-", "source_state ended")
        assert (ended["source_up"], ended["gc_pauses_total"]) == (0, 4)

        server.process.terminate()
        assert server.process.wait(60) == 0
        assert server.process.stderr.read().count("Cannot read late.xml") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--listen", "127.0.0.1:0"], "Give a source"),
        (["sim", "--listen", "127.0.0.1:70000"], "not an address"),
        (["sim", "--listen", "127.0.0.1:BUSY"], "address already in use"),
        (["missing.xml", "--listen", "127.0.0.1:0"], "Cannot read missing.xml"),
        (["sim:nothing", str(DATA / "killed.xml.gz"), "--listen", "127.0.0.1:0"], "nothing"),
    ],
)
def test_what_cannot_be_served_is_refused_in_a_line(arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        words = [word.replace("BUSY", str(busy.getsockname()[1])) for word in arguments]
        done = subprocess.run([*SERVE, *words], capture_output=True, text=True, timeout=120)
    assert (done.returncode, cause in done.stderr, done.stderr.count("\n")) == (2, True, 1)


def test_the_manual_has_every_metric_and_the_alerts_use_no_other(fleet):
    served = set(re.findall(r"^# TYPE tgcview_(\w+)", fleet.text(), re.MULTILINE))
    manual, alerts = (ROOT / "docs/fleets.md").read_text(), (ROOT / "prometheus/alerts.yml").read_text()
    assert [name for name in served if f"`{name}" not in manual] == []
    assert {name.removesuffix("_bucket") for name in re.findall(r"tgcview_(\w+)", alerts)} <= served


@needs_prometheus
def test_promtool_accepts_the_metrics_and_the_alerts_pass_their_cases(fleet):
    for arguments in (["check", "metrics"], ["test", "rules", ROOT / "prometheus/alerts_test.yml"]):
        done = subprocess.run(["promtool", *arguments], input=fleet.text(), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@needs_prometheus
def test_prometheus_scrapes_it_and_raises_the_alerts(fleet, tmp_path):
    settings = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ROOT / "prometheus/alerts.yml")],
        "scrape_configs": [{"job_name": "tgcview", "static_configs": [{"targets": [fleet.address]}]}],
    }
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    command = [
        "prometheus",
        f"--config.file={written(tmp_path, 'prometheus.yml', json.dumps(settings))}",
        f"--storage.tsdb.path={tmp_path / 'data'}",
        f"--web.listen-address={address}",
        "--log.level=error",
    ]

    def query(expression):
        assert prometheus.poll() is None
        with suppress(OSError):
            return json.loads(get(f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"))[
                "data"
            ]["result"]

    with subprocess.Popen(command) as prometheus:
        try:
            (paused,) = eventually(lambda: query('tgcview_gc_paused_seconds_total{source="ten.xml"}'))
            (down,) = eventually(lambda: query('ALERTS{alertname="TgcviewSourceDown"}'))
            (found,) = eventually(lambda: query('ALERTS{alertname="JvmGcFinding",id="heap-exhausted"}'))
        finally:
            prometheus.kill()
    assert (paused["value"][1], down["metric"]["source"]) == ("0.055", "missing.xml")
    assert (found["metric"]["source"], found["metric"]["severity"]) == ("leak-to-oom.xml", "critical")
