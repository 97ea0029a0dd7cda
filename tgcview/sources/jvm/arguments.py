"""The options that a JVM was started with, wherever they were written."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

_WITH_A_VALUE = frozenset(
    "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules --limit-modules"
    " --add-exports --add-opens --add-reads --patch-module --enable-native-access --source".split()
)
_OPTION_FILES = ("-XX:VMOptionsFile=", "-Xoptionsfile=")
_SETTINGS = "-XX:Flags="
_WORD = re.compile(r"""(?:"[^"]*+"?|'[^']*+'?|[^\s"'])++""")
_QUOTED = re.compile(r""""([^"]*+)"?|'([^']*+)'?""")
_SIZE = r"(\d{1,19})([kmgtKMGT]?)"
_SHARE = re.compile(r"-XX:MaxRAMPercentage=(\d{1,3}(?:\.\d{0,9})?)")
_KEPT_FROM_THE_HEAP = 512 << 20
_MOST_BY_DEFAULT = 25 << 30


class CommandLine(NamedTuple):
    options: tuple[str, ...]
    """In the order that they apply, so the last of a kind wins."""
    command: tuple[str, ...]
    """The main class, jar or module, and its arguments."""


def parse(
    words: Sequence[str], environment: Mapping[str, str], family: str, read: Callable[[str], str]
) -> CommandLine:
    """`read` gives the text of a file that the command line names."""
    if words and PurePath(words[0]).name in ("java", "javaw"):
        options, command = _launcher([*split(environment.get("JDK_JAVA_OPTIONS", "")), *words[1:]], read)
    else:
        # A JDK tool, a renamed launcher, or a program that embeds the VM.
        options = [
            word.removeprefix("-J") for word in words[1:] if word.startswith(("-J-", "-X", "-D", "-verbose"))
        ]
        command = [PurePath(word).name for word in words[:1]]
        command += (word for word in words[1:] if not word.startswith(("-J-", "-X", "-D", "-verbose")))
    before = split(environment.get("JAVA_TOOL_OPTIONS", ""))
    if family == "openj9":
        before += split(environment.get("OPENJ9_JAVA_OPTIONS") or environment.get("IBM_JAVA_OPTIONS", ""))
    after = split(environment.get("_JAVA_OPTIONS", ""))
    options = list(_with_files([*before, *options, *after], read))
    # HotSpot reads this file before any other option. Its words lack the -XX: in front.
    settings = [option.removeprefix(_SETTINGS) for option in options if option.startswith(_SETTINGS)]
    flags = [f"-XX:{word}" for name in settings[-1:] for word in _file_words(read(name))]
    return CommandLine((*flags, *options), tuple(command))


def split(text: str) -> list[str]:
    return [_QUOTED.sub(lambda found: found[1] or found[2] or "", word) for word in _WORD.findall(text)]


def heap_limit_bytes(options: Sequence[str]) -> int | None:
    """Where an option gives it outright."""
    return _size(options, "-Xmx|-XX:MaxHeapSize=")


def openj9_default_heap_bytes(options: Sequence[str], machine_bytes: int, container_bytes: int | None) -> int:
    """The limit that OpenJ9 chooses without -Xmx, before it rounds to whole regions."""
    if "-XX:-UseContainerSupport" in options or (container_bytes or 0) >= machine_bytes:
        container_bytes = None
    if share := next(filter(None, map(_SHARE.fullmatch, reversed(options))), None):
        return int((container_bytes or machine_bytes) * float(share[1]) / 100)
    chosen = machine_bytes // 4
    if container_bytes:
        chosen = min(
            max(container_bytes // 2, container_bytes - _KEPT_FROM_THE_HEAP), container_bytes * 3 // 4
        )
    return max(min(chosen, _MOST_BY_DEFAULT), _size(options, "-Xms|-XX:InitialHeapSize=") or 0)


def _size(options: Sequence[str], names: str) -> int | None:
    found = next(filter(None, map(re.compile(f"(?:{names}){_SIZE}").fullmatch, reversed(options))), None)
    return found and int(found[1]) << 10 * " kmgt".index(found[2].lower() or " ")


def _launcher(words: list[str], read: Callable[[str], str]) -> tuple[list[str], list[str]]:
    options: list[str] = []
    left = [(word, True) for word in reversed(words)]
    while left:
        word, expands = left.pop()
        if word.startswith("@") and expands:
            left += ((inner, False) for inner in reversed(_file_words(read(word[1:]))))
        elif word in ("-m", "--module") or word.startswith("--module=") or not word.startswith("-"):
            main = [] if word in ("-m", "--module") else [word.removeprefix("--module=")]
            return options, main + [word for word, _ in reversed(left)]
        elif word != "-jar":
            options.append(word)
            if word in _WITH_A_VALUE and left:
                options.append(left.pop()[0])
    return options, []


def _with_files(options: Iterable[str], read: Callable[[str], str]) -> Iterator[str]:
    for option in options:
        yield option
        if option.startswith(_OPTION_FILES):
            yield from _file_words(read(option.partition("=")[2]))


def _file_words(text: str) -> list[str]:
    return split(re.sub(r"(?m)(?:^|(?<=\s))#.*$|\\\r?\n\s*", "", text))
