"""Which options a JVM has: the rules of each file and variable, and the JVM's own word."""

import os
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import jvms
from tests.sources.jvm.hotspot import programs
from tgcview.sources.jvm import arguments, listing, option_syntax
from tgcview.sources.jvm.arguments import CommandLine
from tgcview.sources.jvm.discovery import identify
from tgcview.sources.jvm.hotspot.counter_options import corrected_by_counters
from tgcview.sources.jvm.triage import Triage

MIB = 1 << 20


def parse(line, environment=None, family="hotspot", release=None, **files):
    return arguments.parse(line.split(), environment or {}, family, files.get, release=release)


@pytest.mark.parametrize(
    ("split", "text", "words"),
    [
        ("argument_file", "-Dwho=it's me\n-Xmx1g", ["-Dwho=its me", "-Xmx1g"]),
        ("argument_file", "# don't\n-Xmx1g # it's \"small\n-Xms1g", ["-Xmx1g", "-Xms1g"]),
        ("argument_file", '"-Da=b #c" -Dlost=d#e\r\n-Df', ["-Da=b #c", "-Df"]),
        ("argument_file", '-Da="b\\\n   c\\t\\"" -Dd=e\\f\\\n-Dg', ['-Da=bc\t"', "-Dd=e\\f\\", "-Dg"]),
        ("variable", "-Da='b\nc' -Dd=#e\t-Df=\\", ["-Da=b\nc", "-Dd=#e", "-Df=\\"]),
        ("settings_file", "# it's\nA=\"b c\n+D E=f#g # +H", ["A=b c", "+D", "E=f#g"]),
        ("openj9_variable", '-Da=it\'s  -Db="c d" -De=\\"f', ["-Da=it's", "-Db=c d", '-De="f']),
        ("openj9_file", "# -Xno\r\n -Da=it's #1 -Xmx1g \n", ["-Da=it's #1", "-Xmx1g"]),
        ("openj9_file", '-Xtgc:numa, \\\r\n  file=t\n-Da="b -c"', ["-Xtgc:numa,file=t", "-Da=b -c"]),
    ],
)
def test_each_kind_of_text_is_split_by_its_readers_rules(split, text, words):
    assert list(getattr(option_syntax, split)(text)) == words


@pytest.mark.parametrize(
    ("line", "options", "command"),
    [
        ("java -cp @f Main", "-cp x", "Main"),
        ("java -jar @f @f", "", "x @f"),
        ("java -cp @@f Main", "-cp @f", "Main"),
        ("java --disable-@files @f", "--disable-@files", "@f"),
        ("java -mx1g -ms1m Main", "-Xmx1g -Xms1m", "Main"),
        ("java @gone -jar a.jar b", "@gone", "a.jar b"),
        ("java @gone hunter2", "@gone", ""),
    ],
)
def test_the_launcher_expands_files_up_to_the_main_class(line, options, command):
    assert parse(line, f="x") == (tuple(options.split()), tuple(command.split()))


def test_java_8_ignores_the_launchers_variable():
    found = [parse("java Main", {"JDK_JAVA_OPTIONS": "-Xmx1g"}, release=n).options for n in (8, 9)]
    assert found == [(), ("-Xmx1g",)]


def test_openj9_reads_both_of_its_variables_and_none_of_hotspots_files():
    environment = {"IBM_JAVA_OPTIONS": "-Xmx2m", "OPENJ9_JAVA_OPTIONS": "-Xmx1m -Xms1m"}
    found = parse("java -XX:Flags=f -XX:VMOptionsFile=f Main", environment, "openj9", f="-Xmx3m")
    assert found.options == ("-Xmx1m", "-Xms1m", "-Xmx2m", "-XX:Flags=f", "-XX:VMOptionsFile=f")


@pytest.mark.parametrize(
    ("line", "limit"), [("-Xmx1m @gone", None), ("-Xmx1m -Xoptionsfile=gone", None), ("@gone -Xmx1m", MIB)]
)
def test_a_heap_limit_that_an_unknown_file_may_replace_is_unknown(line, limit):
    assert arguments.heap_limit_bytes(parse(f"java {line} Main", family="openj9").options) == limit


def stating(parsed, real):
    text = os.fsencode(" ".join(real))[:1024].decode(errors="replace")
    return list(corrected_by_counters(CommandLine(tuple(parsed), ()), {"java.rt.vmArgs": text}).options)


VALUES = st.text("ab -Xé\udcff", max_size=8) | st.integers(300, 1100).map("é".__mul__)


@given(st.lists(VALUES, max_size=6))
def test_the_command_line_makes_up_for_the_counters_spaces_and_their_cut(values):
    given = [f"-Dp{n}={value}" for n, value in enumerate(values)]
    assert stating(["-cp", "a", *given], given) == ["-cp", "a", *given]
    assert stating(["@gone", "-Da", *given], ["-Xmx1g", "-Da", *given]) == ["-Xmx1g", "-Da", *given]


def test_a_value_with_spaces_that_only_the_counters_have_stays_in_one_piece():
    real = ["-Dpassword=open -sesame now", "-Xlog:gc:a b.log", "vfprintf", "--add-modules=a", "-ea"]
    assert stating(["-Xmx9g"], real) == real


def test_half_an_option_is_not_believed():
    real = ["-Da=" + "a" * 1014, "-Xmx1024m"]
    assert stating(["@gone"], real) == [real[0], "@gone"]


def listed_limit(pid):
    return listing._describe(identify(pid), Triage()).max_heap_bytes


def change(path, text):
    # Later than the JVM's start by more than that is uncertain.
    time.sleep(0.1)
    path.write_text(text)


@jvms.needs_hotspot
def test_hotspots_word_wins_over_a_file_that_has_changed(tmp_path):
    (file := tmp_path / "options").write_text('-Dwho=it\'s\n-Xmx40m "-Xlog:gc:a b.log"')
    with jvms.hotspot(f"@{file}", "-Dlong=" + "x" * 1100, "-Dlast=a -Db") as process:
        before = identify(process.pid)
        change(file, "-Xmx900m -Xlog:gc:other.log Other")
        after = identify(process.pid)
        assert listed_limit(process.pid) == 40 * MIB
    assert after.arguments[:4] == ("-Xmx32m", "-Dwho=its", "-Xmx40m", "-Xlog:gc:a b.log")
    assert after.arguments[-1] == "-Dlast=a -Db"
    assert after.command == before.command == ("Churn", *jvms.FOR_EVER)


@pytest.mark.parametrize(
    ("java", "options"),
    [
        pytest.param(jvms.HOTSPOT, ["-XX:-UsePerfData"], marks=jvms.needs_hotspot, id="hotspot"),
        pytest.param(jvms.OPENJ9, [], marks=jvms.needs_openj9, id="openj9"),
    ],
)
def test_without_counters_a_changed_file_makes_the_heap_limit_unknown(tmp_path, java, options):
    (file := tmp_path / "options").write_text("-Xmx40m")
    with jvms.started(java, *options, f"@{file}") as process:
        assert listed_limit(process.pid) == 40 * MIB
        change(file, "-Xmx900m")
        assert listed_limit(process.pid) is None


@programs.needs_c
def test_an_embedded_jvm_has_the_options_that_its_host_gave_it(tmp_path):
    with programs.embedded(tmp_path, "-Xmx40m") as host:
        assert identify(host.pid).arguments == (*programs.SMALL, "-Xmx40m")
        # OpenJ9 has no counters to tell, and its default would be a guess.
        assert (
            listing._describe(
                replace(identify(host.pid), family="openj9", arguments=()), Triage()
            ).max_heap_bytes
            is None
        )


@jvms.needs_hotspot
def test_a_launcher_under_another_name_is_still_read_as_one():
    with jvms.hotspot("-XX:-UsePerfData", prefix=["bash", "-c", 'exec -a shop "$@"', "-"]) as process:
        assert identify(process.pid).command == ("Churn", *jvms.FOR_EVER)
