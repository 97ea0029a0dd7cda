from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgcview.errors import TgcviewError
from tgcview.sources.jvm import arguments, launch
from tgcview.sources.jvm.log_files import outputs
from tgcview.sources.jvm.zones import utc_offset_s


def parse(line, environment=None, family="hotspot", **files):
    return arguments.parse(line.split(), environment or {}, family, lambda name: files.get(name, ""))


@pytest.mark.parametrize(
    ("line", "options", "command"),
    [
        ("java -Xmx1g -cp a:b Main -Xmx9g", "-Xmx1g -cp a:b", "Main -Xmx9g"),
        ("/opt/jdk/bin/java -jar -Dx=1 app.jar serve", "-Dx=1", "app.jar serve"),
        (
            "java -p mods --add-opens a/b=c -m shop/shop.Main 80",
            "-p mods --add-opens a/b=c",
            "shop/shop.Main 80",
        ),
        ("java --module=shop/shop.Main", "", "shop/shop.Main"),
        ("java -version", "-version", ""),
        ("/usr/bin/jshell -J-Xmx1g start.jsh", "-Xmx1g", "jshell start.jsh"),
    ],
)
def test_the_vms_options_are_told_from_the_programs(line, options, command):
    assert parse(line) == (tuple(options.split()), tuple(command.split()))


def test_options_come_from_the_environment_and_from_files_in_the_order_that_they_apply():
    environment = {"JAVA_TOOL_OPTIONS": "-Xmx1m", "JDK_JAVA_OPTIONS": "-Xmx2m", "_JAVA_OPTIONS": "-Xmx5m"}
    found = parse(
        "java @first -XX:VMOptionsFile=second Main @first",
        environment | {"OPENJ9_JAVA_OPTIONS": "-Xnot"},
        first='# -Xmx9g\r\n-Xmx3m -Dname="a b"\r\n',
        second="-Xmx4m",
    )
    assert " ".join(found.options) == "-Xmx1m -Xmx2m -Xmx3m -Dname=a b -XX:VMOptionsFile=second -Xmx4m -Xmx5m"
    assert (arguments.heap_limit_bytes(found.options), found.command) == (5 << 20, ("Main", "@first"))


@given(
    st.lists(st.text(max_size=12) | st.sampled_from(["@f", "-cp", "-m", "-jar", "-Xoptionsfile=f"])),
    st.text(),
)
def test_any_command_line_is_read_and_its_end_is_kept(words, content):
    found = arguments.parse(["java", *words, "a", "b", "last"], {}, "openj9", lambda _: f"{content}\n@f")
    assert found.command[-1] == "last"


@pytest.mark.parametrize(
    ("options", "places"),
    [
        ("-Xverbosegclog:a.xml,5,100 -Xtgc:numa,file=t.txt", ["a.xml", "t.txt"]),
        ("-Xlog:gc", ["stdout"]),
        ("-Xlog:gc*:file=rich.log:time -Xlog:gc:plain.log -verbose:gc", ["rich.log"]),
        ('-Xlog:gc*=info:file="/a:b/gc.log"', ["/a:b/gc.log"]),
        ("-Xlog:gc:old.log -Xlog:disable -Xlog:all=warning:stderr -Xlog:safepoint:s.log", []),
        ("-Xverbosegclog:/dev/stderr -Xloggc:/dev/stdout", ["stderr", "stdout"]),
    ],
)
def test_the_options_say_where_the_fullest_log_goes(options, places):
    assert outputs(options.split()) == places


@pytest.mark.parametrize(
    ("tz", "hours"), [("JST-9", 9), ("<-0330>3:30", -3.5), ("No/Such", 0), ("", 0), (None, 5.5)]
)
def test_a_zone_is_resolved_under_the_jvms_own_root(tmp_path, tz, hours):
    import tzdata

    (tmp_path / "etc").mkdir()
    (tmp_path / "zone").write_bytes((Path(tzdata.__file__).parent / "zoneinfo/Asia/Kolkata").read_bytes())
    (tmp_path / "etc/localtime").symlink_to("/zone")
    assert utc_offset_s(tz, tmp_path) == hours * 3600


def added(family, release, *own):
    words = launch.with_logging(["java", *own, "Main"], launch.Java(family, release), Path("/t"))
    assert words[len(words) - len(own) - 1 :] == [*own, "Main"]
    return words[1 : len(words) - len(own) - 1]


def test_run_turns_on_only_the_cheap_traces():
    log, trace = added("openj9", 21)
    assert log.startswith("-Xverbosegclog:/t/")
    assert set(trace.removeprefix("-Xtgc:").split(",")) == {
        *("scavengerMemoryStats", "compaction", "freeList", "exclusiveaccess", "file=/t/gc.tgc")
    }


def test_run_adds_the_costly_traces_only_when_asked():
    words, java = ["java", "Main"], launch.Java("openj9", 21)
    traces = launch.checked_traces(["Allocation,freelist", "numa"], words, java)
    assert launch.with_logging(words, java, Path("/t"), traces)[2] == (
        "-Xtgc:scavengerMemoryStats,compaction,freeList,exclusiveaccess,allocation,numa,file=/t/gc.tgc"
    )


@pytest.mark.parametrize(
    ("trace", "family", "own", "cause"),
    [
        ("sizeClasses", "openj9", [], "not an option"),
        ("numa", "hotspot", [], "is for OpenJ9"),
        ("numa", "openj9", ["-Xtgc:parallel"], "has its own"),
    ],
)
def test_a_trace_that_run_cannot_add_is_refused(trace, family, own, cause):
    with pytest.raises(TgcviewError, match=cause):
        launch.checked_traces([trace], ["java", *own, "Main"], launch.Java(family, 21))


@pytest.mark.parametrize("log", ["-Xverbosegclog:mine.xml", "-verbose:class,gc", "-Xloggc:mine.xml"])
def test_run_leaves_the_users_own_log_and_trace_alone(monkeypatch, log):
    monkeypatch.setenv("OPENJ9_JAVA_OPTIONS", "-Xtgc:parallel")
    assert added("openj9", 21, log) == []


def test_run_gives_java_8_no_option_that_it_would_refuse():
    assert [any("-Xlog:" in word for word in added("hotspot", java)) for java in (8, 11)] == [False, True]


@pytest.mark.parametrize("disabling", ["-Xlog:disable", "@{}"])
def test_run_adds_its_log_after_an_option_that_turns_all_logs_off(tmp_path, disabling):
    (tmp_path / "options").write_text("-Xlog:disable -Xlog:all=warning:stderr")
    own = ["java", "-cp", ".", disabling.format(tmp_path / "options"), "-jar", "a.jar", "-Xlog:disable"]
    words = launch.with_logging(own, launch.Java("hotspot", 17), Path("/t"))
    assert words[:4] + words[5:] == own
    assert outputs(launch.command_line(words, launch.Java("hotspot", 17)).options) == ["/t/tgcview-run.log"]


def test_hotspots_settings_file_applies_before_every_other_option():
    line = parse("java -XX:+UsePerfData -XX:Flags=f Main", f="+DisableAttachMechanism # why\n-UsePerfData")
    assert line.options[:3] == ("-XX:+DisableAttachMechanism", "-XX:-UsePerfData", "-XX:+UsePerfData")


@pytest.mark.parametrize(
    ("options", "machine", "container", "heap"),
    [
        ([], 16384, None, 4096),
        ([], 512 << 10, None, 25 << 10),
        ([], 16384, 800, 400),
        ([], 16384, 1536, 1024),
        ([], 16384, 4096, 3072),
        (["-XX:-UseContainerSupport"], 16384, 800, 4096),
        (["-XX:MaxRAMPercentage=10", "-XX:MaxRAMPercentage=62.5"], 16384, 800, 500),
        (["-Xms6g"], 16384, None, 6144),
    ],
)
def test_openj9s_default_heap_follows_the_machine_or_the_container(options, machine, container, heap):
    found = arguments.openj9_default_heap_bytes(options, machine << 20, container and container << 20)
    assert found == heap << 20
