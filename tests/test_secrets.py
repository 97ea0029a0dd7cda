"""No value in a JVM's arguments is shown or stored, unless it is known to be harmless."""

import gzip
import json
import subprocess
import sys
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tgcview
from tests.logs import header, pause
from tgcview.events.masking import mask_argument, mask_command
from tgcview.events.vm import VmInfo
from tgcview.formats import recording
from tgcview.session.request import Request

MASKED = {
    "-Dpassword.truststore=Zq9": "-Dpassword.truststore=***",
    "-Dsonar.login=Zq9": "-Dsonar.login=***",
    "-Dbasicauth=user:Zq9": "-Dbasicauth=***",
    "-Dotel.exporter.otlp.headers=x-team=Zq9": "-Dotel.exporter.otlp.headers=***",
    "-Dpin=1234": "-Dpin=***",
    "-Durl:https://user:Zq9@host": "-Durl:***",
    "-Dapp.name=https://user:Zq9@host": "-Dapp.name=***",
    "-Dapp.name=shop -Dkey=Zq9": "-Dapp.name=***",
    "-Xlog:gc -Dkey=Zq9": "-Xlog:***",
    "-javaagent:/opt/my apm.jar=Zq9==": "-javaagent:/opt/my apm.jar=***",
    "-agentlib:jdwp=transport=dt_socket,address=Zq9": "-agentlib:jdwp=***",
    "-agentpath:/a/lib.so=id=Zq9": "-agentpath:/a/lib.so=***",
    "-Xrunprof:Zq9": "-Xrunprof:***",
    "-XX:OnError=curl -u me:Zq9 host": "-XX:OnError=***",
    "-XX:OnOutOfMemoryError=notify Zq9": "-XX:OnOutOfMemoryError=***",
    "-XX:StartFlightRecording:name=Zq9": "-XX:StartFlightRecording:***",
    "-Xdump:tool:events=systhrow,exec=notify Zq9": "-Xdump:***",
    "--patch-module=a=Zq9": "--patch-module=***",
    "Zq9": "***",
    "-Zq9": "***",
    "-Dsun.java.command=shop.jar Zq9 --a Zq9 Zq9 --b=Zq9 -v": "-Dsun.java.command=shop.jar *** --a *** --b=*** -v",
}
KEPT = (
    "-Xmx512m -Xmn1G -Xss512k -Xminf0.3 -Xgcthreads4 -Xrs -Xshare:off -XX:+UseG1GC -XX:-UsePerfData -server"
    " -XX:MaxRAMPercentage=75.0 -XX:MaxMetaspaceSize=256m -XX:NativeMemoryTracking=summary -verbose:gc"
    " -Xgcpolicy:gencon -Xgc:scvTenureAge=3 -Xtgc:allocation,file=gc.tgc -Xverbosegclog:/logs/gc.xml,5,2000"
    " -Xlog:gc*:file=/logs/gc.log:time -Xloggc:gc.log -XX:HeapDumpPath=/dumps -Xdump:java:events=user"
    " -javaagent:/opt/apm.jar -Dspring.application.name=shop -Dcatalina.base=/srv/a -Djava.awt.headless=true"
    " -Xtune:virtualized -Xoptionsfile=/opt/options.default -Declipse.security -Dsun.rmi.dgc.server.gcInterval=60000"
).split()


@pytest.mark.parametrize(("argument", "masked"), MASKED.items())
def test_an_option_keeps_its_name_and_loses_its_value(argument, masked):
    assert (mask_argument(argument), mask_argument(masked)) == (masked, masked)


def test_sizing_gc_and_logging_options_stay_whole():
    assert [mask_argument(option) for option in KEPT] == KEPT


@pytest.mark.parametrize(
    ("words", "masked"),
    [
        (["-u", "root", "-pZq9", "db"], "-u ***"),
        (["-psecret"], "***"),
        (["-password", "-secret", "--dry-run"], "-password *** --dry-run"),
        (["-key=Zq9", "-Dkey=Zq9", "key=Zq9"], "-key=*** -Dkey=*** key=***"),
        (["--header", "team=Zq9"], "--header ***"),
        (["c2VjcmV0cw==", "secret="], "***"),
        (["--spring.datasource.url=jdbc:x://h?p=Zq9"], "--spring.datasource.url=***"),
    ],
)
def test_a_program_keeps_only_the_names_of_its_options(words, masked):
    assert mask_command(["Main", *words]) == f"Main {masked}"


@given(
    st.text("ab1 ,;&@/:=!#%'\"{}\n", max_size=12),
    st.sampled_from(
        ["-Dx=", "-javaagent:a.jar=", "-XX:OnError=", "-Dsun.java.command=M ", "-Dsun.java.command=M --x="]
    ),
)
def test_no_part_of_a_value_is_left_and_masking_again_changes_nothing(middle, prefix):
    masked = mask_argument(f"{prefix}Z9{middle}9Z")
    assert "Z" not in masked and mask_argument(masked) == masked


def test_a_log_gives_no_secret_to_a_recording_or_a_report(tmp_path):
    log = tmp_path / "gc.xml"
    log.write_text(header(arguments=[escape(argument) for argument in MASKED]) + pause(1))
    Request([str(log)], record=tmp_path / "gc.rec").read_all()
    stored = gzip.decompress((tmp_path / "gc.rec").read_bytes()).decode()
    for text in (stored, *(tgcview.report(log, format=format) for format in ("text", "html", "json"))):
        assert "sonar.login" in text and "Zq9" not in text


def test_a_recording_that_holds_secrets_is_masked_as_it_is_read(tmp_path):
    vm = VmInfo("hotspot", 1.7e9, arguments=tuple(MASKED), workload="Main Zq9")
    path = tmp_path / "old.rec"
    path.write_bytes(recording.header("jvm", "1 Main") + b"".join(recording.lines(0, [vm])))
    read = Request([str(path)]).read_all().vm
    assert (read.arguments, read.workload) == (tuple(MASKED.values()), "Main ***")


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_saved_report_that_holds_secrets_is_masked_as_it_is_read(tmp_path, format):
    (tmp_path / "gc.xml").write_text(header() + pause(1))
    data = json.loads(tgcview.report(tmp_path / "gc.xml", format="json"))
    data["vm"]["arguments"] = data["runs"][0]["vm"]["arguments"] = list(MASKED)
    (tmp_path / "old.json").write_text(json.dumps(data))
    words = [
        sys.executable,
        "-m",
        "tgcview",
        "compare",
        tmp_path / "old.json",
        tmp_path / "gc.xml",
        "-f",
        format,
    ]
    text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert "OnError" in text and "Zq9" not in text
