"""Faults among decoys, in real JVMs. All the programs of one family are diagnosed at once."""

import http.client
import re
import socket
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, Popen

import pytest

from tests import jvms, machine
from tests.diagnose.running import DEPOT, FAULTS, diagnosing, outcome, probe

TOMCAT = Path("/usr/share/tomcat10")
PROGRAMS = {
    "faults": (FAULTS, "regex", "reentrant", "mixed-deadlock", "pool-leak"),
    "depot": (DEPOT, "select", "callback", "rw-deadlock", "timers"),
    "healthy faults": (FAULTS, "healthy"),
    "healthy depot": (DEPOT, "healthy"),
}
_SERVER = """<Server port="-1"><Service name="Catalina"><Connector address="127.0.0.1" port="{}"/>
<Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine>
</Service></Server>"""


@contextmanager
def tomcat(java):
    """Under a light load, on loopback."""
    with closing(socket.create_server(("127.0.0.1", 0))) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as base:
        for name, text in (("conf/server.xml", _SERVER.format(port)), ("webapps/ROOT/index.html", "Hello")):
            Path(base, name).parent.mkdir(parents=True)
            Path(base, name).write_text(text)
        Path(base, "conf/web.xml").write_text(
            '<web-app metadata-complete="true"><servlet><servlet-name>files</servlet-name>'
            "<servlet-class>org.apache.catalina.servlets.DefaultServlet</servlet-class></servlet><servlet-mapping>"
            "<servlet-name>files</servlet-name><url-pattern>/</url-pattern></servlet-mapping></web-app>"
        )
        jars = f"{TOMCAT}/bin/bootstrap.jar:{TOMCAT}/bin/tomcat-juli.jar"
        options = ["-Xmx128m", f"-Dcatalina.home={TOMCAT}", f"-Dcatalina.base={base}", "-cp", jars]
        command = [java, *options, "org.apache.catalina.startup.Bootstrap", "start"]
        done, served = threading.Event(), threading.Event()

        def load():
            while not done.wait(0.05):
                with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, 5)) as client:
                    client.request("GET", "/index.html")
                    if client.getresponse().read() == b"Hello":
                        served.set()

        with Popen(command, cwd=base, stdout=DEVNULL, stderr=DEVNULL) as process:
            try:
                threading.Thread(target=load, daemon=True).start()
                assert served.wait(120)
                yield process
            finally:
                done.set()
                process.terminate()


@cache
def reports(java):
    # Five JVMs that are diagnosed at once leave any other test a small fraction of a core.
    with machine.alone(), ExitStack() as running:
        processes = {"tomcat": running.enter_context(tomcat(java))} if TOMCAT.exists() else {}
        # The programs that burn CPU start last.
        for name, (source, *modes) in reversed(PROGRAMS.items()):
            processes[name] = running.enter_context(jvms.started(java, "-Xmx64m", work=modes, source=source))
        diagnoses = {
            name: running.enter_context(diagnosing(process.pid, "--duration", "15s"))
            for name, process in processes.items()
        }
        return {name: outcome(process)[1] for name, process in diagnoses.items()}


@jvms.each_family
@pytest.mark.parametrize(
    ("program", "kind", "name", "frame"),
    [
        ("faults", "cpu", "mail-validator", "Faults.validate("),
        ("faults", "lock", "cache-loader", "Faults$Cache.reload("),
        ("faults", "deadlock", "east, south, north", "mixedDeadlock"),
        ("faults", "threads", "pool-N-thread-N", "ThreadPoolExecutor.getTask("),
        ("depot", "cpu", "nio-pump", "selectNow("),
        ("depot", "lock", "customs-1", "ThreadPoolExecutor.getTask("),
        ("depot", "deadlock", "reconfigure, register", "readWriteDeadlock"),
        ("depot", "threads", "Timer-N", "TimerThread.mainLoop("),
    ],
)
def test_the_planted_fault_is_the_only_culprit_of_its_kind(java, program, kind, name, frame):
    culprits = [each for each in reports(java)[program]["culprits"] if each["kind"] == kind]
    assert [each["name"] for each in culprits] == [name]
    assert frame in "\n".join(culprits[0]["stack"])


@jvms.each_family
@pytest.mark.parametrize("program", ["healthy faults", "healthy depot", "tomcat"])
def test_a_healthy_program_has_no_culprit_and_no_warning(java, program):
    if not (report := reports(java).get(program)):
        pytest.skip("Debian's tomcat10 is not installed")
    # The other programs take the cores, so a collection here may really be slow.
    slow = re.compile("long-pause|gc-starved|gc-overhead")
    warnings = [each["id"] for each in report["findings"] if each["severity"] != "info"]
    alarms = [each for each in report["culprits"] if each["kind"] != "allocation"]
    assert not any(re.match("JFR|Attach|tgcview", each["thread"] or "") for each in report["culprits"])
    assert (alarms, [each for each in warnings if not slow.match(each)]) == ([], [])
    assert report["threads"]["blocked"] is not None


@jvms.needs_hotspot
@pytest.mark.parametrize("allowed", [False, True])
def test_an_owner_that_cannot_be_read_from_memory_takes_a_heap_walk(allowed):
    # With a heap base, a reference is no plain address.
    options = ("-XX:HeapBaseMinAddress=70g", "-XX:+UseCompressedOops")
    with (
        jvms.hotspot(*options, work=["callback"], source=DEPOT) as jvm,
        diagnosing(jvm.pid, "--duration", "3s", *["--yes"] * allowed) as process,
    ):
        report = outcome(process)[1]
    (lock,) = (each for each in report["culprits"] if each["kind"] == "lock")
    assert (lock["thread"], probe(report, "lock-owners")["taken"]) == (
        ("customs-1", 1) if allowed else (None, 0)
    )
