"""Hides the values in a JVM's arguments, but for those that are known to be harmless."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from tgcview.events.vm import VmInfo

MASK = "***"
COMMAND = "-Dsun.java.command="

_KEPT_PROPERTIES = frozenset(
    # They tell one JVM from another.
    "app.name application.name service.name spring.application.name spring.profiles.active server.port"
    " otel.service.name dd.service dd.env dd.version catalina.base catalina.home jetty.base jetty.home"
    " jboss.home.dir jboss.node.name jboss.server.name weblogic.Name server.root wlp.user.dir"
    " java.home java.runtime.version sun.java.launcher sun.java.launcher.pid user.dir user.timezone file.encoding"
    # They size memory, cause collections or set up the simulated VM.
    " sun.rmi.dgc.client.gcInterval sun.rmi.dgc.server.gcInterval jdk.nio.maxCachedBufferSize"
    " io.netty.maxDirectMemory sim.rate sim.threads sim.numaNodes".split()
)
_NUMBER = r"(?:-?\d{1,20}(?:\.\d{0,20})?|0x[0-9a-fA-F]{1,16})[kmgtKMGT]?"
_KEPT_OPTION = re.compile(
    rf"-X[a-zA-Z]+(?:[:=]?{_NUMBER}|:(?:on|off|auto|none|all))?|-XX:[+-]\w+|-XX:\w+={_NUMBER}"
    r"|-XX:(?:NativeMemoryTracking|ShenandoahGC(?:Mode|Heuristics)|HeapDumpPath|ErrorFile|LogFile)=.*"
    r"|-(?:Xoptionsfile|XX:VMOptionsFile|XX:Flags)=.*"
    r"|-(?:Xlog|Xloggc|Xverbosegclog|Xtgc|XX?gc|Xgcpolicy|Xsyslog|Xtune|Xlockword|verbose):.*|-XX:[+-]EnsureHashed:.*"
    # A tool agent runs a command.
    r"|-Xdump:(?!.*(?i:tool|exec)).*"
    r"|-(?:server|client|verbose(?:gc)?|d64|[ed]s?a|(?:en|dis)ableassertions|cp|classpath|p)"
    # OpenJ9's launcher passes these to the VM.
    r"|_(?:bfu_java|j2se_j9=\d+|port_library|org\.apache\.harmony\.vmi\.portlib)(?: 0x[0-9A-F]+)?",
    re.ASCII,
)
_SECOND_OPTION = re.compile(r"\s-|[\r\n]")
"""Wrong quoting in a start script joins several options into one argument."""
_PROPERTY = r"-D[\w.$/\[\]-]*"
_LONG_OPTION = r"--[a-z][a-zA-Z0-9._\[\]-]*"
_VM_NAME = re.compile(
    rf"{_PROPERTY}|-(?:javaagent|agentlib|agentpath):(?:[^=\s]| (?!-))*|-XX:[+-]?\w+|-X[a-zA-Z]+|{_LONG_OPTION}"
)
_PROGRAM_NAME = re.compile(
    rf"{_PROPERTY}(?==)|{_LONG_OPTION}|-[a-zA-Z][a-zA-Z._-]*(?==[^=])"
    # With one dash, a longer word may be a letter and its value, as in -pSECRET.
    r"|-(?:[a-zA-Z]|user(?:name)?|password|token|host|port|url|config|conf|file|name|debug|verbose)\Z"
)
_SETTING_NAME = re.compile(r"[a-zA-Z][a-zA-Z._-]*(?==[^=])")
_PLAIN_VALUES = ("", "=", "=true", "=false")


@lru_cache(maxsize=1024)  # Every rotated file repeats them.
def mask_argument(argument: str) -> str:
    """One of the VM's options."""
    if argument.startswith(COMMAND):
        return COMMAND + mask_command_line(argument.removeprefix(COMMAND))
    name, _, value = argument.partition("=")
    harmless = name.startswith("-D") and name[2:] in _KEPT_PROPERTIES and not re.search("[@=]", value)
    if not _SECOND_OPTION.search(argument) and (harmless or _KEPT_OPTION.fullmatch(argument)):
        return argument
    return _name_only(argument, _VM_NAME)


def mask_joined(options: str) -> tuple[str, ...]:
    """The VM's options, where it has joined them with spaces. A word without a dash belongs to the one before."""
    return (
        tuple(map(mask_argument, re.split(r" +(?=-[DX]|--?[a-z])", options.strip())))
        if options.strip()
        else ()
    )


def mask_command(words: Sequence[str]) -> str:
    """The main class or jar, and the names of the program's options."""
    return " ".join([*words[:1], *_program_arguments(words[1:])])


def mask_command_line(text: str) -> str:
    """As `mask_command`, where the VM has joined the words."""
    return mask_command(text.split())


def mask_vm(vm: VmInfo) -> VmInfo:
    """For what was stored with more of its values."""
    real = vm.workload and vm.family != "simulated"
    workload = mask_command_line(vm.workload or "") if real else vm.workload
    return replace(vm, arguments=tuple(map(mask_argument, vm.arguments)), workload=workload)


def _program_arguments(words: Sequence[str]) -> Iterator[str]:
    """Values in a row become one mask, so that the number of words in a secret does not show."""
    previous = ""
    for word in words:
        awaited = previous.startswith("-") and "=" not in previous
        masked = _name_only(word, _PROGRAM_NAME if word.startswith("-") or awaited else _SETTING_NAME)
        if not (masked == MASK and previous.endswith(MASK)):
            yield masked
        previous = masked


def _name_only(word: str, names: re.Pattern[str]) -> str:
    if not (name := names.match(word)):
        return MASK
    rest = word[name.end() :]
    return word if rest in _PLAIN_VALUES else name[0] + (rest[0] if rest[0] in "=:" else "=") + MASK
