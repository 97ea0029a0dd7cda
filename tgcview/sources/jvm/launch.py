"""The options that `tgcview run` adds to a java command."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tgcview.errors import TgcviewError
from tgcview.events.options import OPTIONS
from tgcview.sources.jvm import arguments, log_files
from tgcview.sources.jvm.discovery import Family, read_option_file

DEFAULT_TRACES = ("scavengerMemoryStats", "compaction", "freeList", "exclusiveaccess")
"""Each prints a few lines. benchmarks/run_cost.py measures what they and the others add to a pause."""
_HOTSPOT_TAGS = "gc*,gc+age=trace,gc+tlab=debug,safepoint"
_BEFORE_JAVA_9 = (
    *("-XX:+PrintGCDetails", "-XX:+PrintGCDateStamps", "-XX:+PrintTenuringDistribution"),
    *("-XX:+PrintGCApplicationStoppedTime", "-XX:+UseGCLogFileRotation"),
    *("-XX:NumberOfGCLogFiles=4", "-XX:GCLogFileSize=16m"),
)
_PRINTS_TO_THE_LOG = re.compile(
    r"-Xloggc|-verbose:?gc|-XX:\+Print(?:GC|Heap|Tenuring|Adaptive|TLAB|Reference|ClassHistogram|StringDedup)"
)
"""Before Java 9 there is one GC log, so ours would take the output of these from where the user expects it."""
_OPTION_VARIABLES = (
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "_JAVA_OPTIONS",
    "OPENJ9_JAVA_OPTIONS",
    "IBM_JAVA_OPTIONS",
)
_XLOG_DISABLE = "-Xlog:disable"
_VERSION_TIMEOUT_S = 30


class Java(NamedTuple):
    family: Family
    release: int


def detect_java(words: Sequence[str]) -> Java:
    if not words:
        raise TgcviewError("Give the command after --, as in: tgcview run -- java -jar app.jar")
    if Path(words[0]).name != "java":
        raise TgcviewError(
            f"tgcview run needs a command that begins with java, to add options to, not {words[0]}."
            " Start it yourself, and then use: tgcview PID"
        )
    if not shutil.which(words[0]):
        raise TgcviewError(
            f"There is no program {words[0]}. Install a JVM, or give the whole path of its java."
        )
    # Options from the environment could make `java -version` start an agent or overwrite a log.
    environment = {name: value for name, value in os.environ.items() if name not in _OPTION_VARIABLES}
    try:
        answer = subprocess.run(
            [words[0], "-Xmx32m", "-version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_VERSION_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise TgcviewError(f"Cannot run {words[0]} -version: {error}") from None
    text = (answer.stderr + answer.stdout).decode(errors="replace")
    if not (version := re.search(r'version "(?:1\.)?(\d+)', text)):
        raise TgcviewError(f"{words[0]} -version names no version of Java. It said: {text.strip()[:200]}")
    return Java("openj9" if "J9" in text else "hotspot", int(version[1]))


def command_line(words: Sequence[str], java: Java) -> arguments.CommandLine:
    return arguments.parse(words, os.environ, java.family, read_option_file, release=java.release)


def checked_traces(asked: Sequence[str], words: Sequence[str], java: Java) -> list[str]:
    """The -Xtgc options of --trace, as OpenJ9 spells them."""
    known = {name.lower(): name for name, option in OPTIONS.items() if not option.simulated_only}
    names = [name.strip() for text in asked for name in text.split(",")]
    if unknown := [name for name in names if name.lower() not in known]:
        raise TgcviewError(
            f"--trace '{unknown[0]}' is not an option of -Xtgc. Choose from {', '.join(known.values())}."
        )
    if names and java.family == "hotspot":
        raise TgcviewError("--trace is for OpenJ9. On HotSpot, run already logs what the panes show.")
    if names and _has_own_trace(command_line(words, java).options):
        raise TgcviewError("OpenJ9 takes one -Xtgc, and the command has its own. Add the options there.")
    return [known[name.lower()] for name in names]


def _has_own_trace(options: Sequence[str]) -> bool:
    return any(option.startswith("-Xtgc") for option in options)


def with_logging(words: Sequence[str], java: Java, folder: Path, traces: Sequence[str] = ()) -> list[str]:
    """Inserts our options first, so that the user's override them, but after any -Xlog:disable."""
    own, program = command_line(words, java)
    added, place = [], 1
    if java.family == "openj9":
        # OpenJ9 keeps one log and one trace, so a second of either would replace the user's.
        if not log_files.writes_verbose_gc(own):
            added.append(f"-Xverbosegclog:{folder}/gc.xml,5,2000")
        if not _has_own_trace(own):
            added.append(f"-Xtgc:{','.join(dict.fromkeys((*DEFAULT_TRACES, *traces)))},file={folder}/gc.tgc")
    elif java.release > 8:
        path = folder / f"{log_files.RUN}.log"
        added.append(f"-Xlog:{_HOTSPOT_TAGS}:file={path}:time,uptime,level,tags:filecount=4,filesize=16m")
        if _XLOG_DISABLE in own:
            place = _after_last_xlog_disable(words, len(words) - len(program))
    elif java.release >= 7 and not any(map(_PRINTS_TO_THE_LOG.match, own)):
        added += (f"-Xloggc:{folder / log_files.RUN}.log", *_BEFORE_JAVA_9)
    return [*words[:place], *added, *words[place:]]


def _after_last_xlog_disable(words: Sequence[str], end: int) -> int:
    """The index after the last -Xlog:disable, or after the options file that holds it."""
    for place in reversed(range(1, end)):
        if _XLOG_DISABLE in arguments.parse(["java", words[place]], {}, "hotspot", read_option_file).options:
            return place + 1
    return 1
