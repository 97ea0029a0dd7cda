"""Collects a JVM's options from its command line, environment variables and option files."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import PurePath
from typing import NamedTuple

from tgcview.sources.jvm import option_syntax
from tgcview.units import last_size

Read = Callable[[str], str | None]
"""Returns an option file's text, or None if what the JVM read from it is unknown."""

WITH_A_VALUE = frozenset(
    "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules --limit-modules"
    " --add-exports --add-opens --add-reads --patch-module --enable-native-access --source".split()
)
_FLAGS_FILE = "-XX:Flags="
_OLD_SIZE = re.compile(r"-(?=(?:ms|mx|ss)\d)")
"""The launcher reads -mx1g as -Xmx1g."""
_MAIN_CLASS_OR_JAR = re.compile(r".*\.(?:jar|war|java)|(?:[\w.]+/)?(?:\w+\.)*[A-Z][\w$]*")
_RAM_PERCENTAGE = re.compile(r"-XX:MaxRAMPercentage=(\d{1,3}(?:\.\d{0,9})?)")
_CONTAINER_RESERVE_BYTES = 512 << 20
_MAX_DEFAULT_HEAP_BYTES = 25 << 30


class CommandLine(NamedTuple):
    options: tuple[str, ...]
    """In the order that they apply, so the last of a kind wins. `@NAME` stands for a file that was not read."""
    command: tuple[str, ...]
    """The main class, jar or module, and its arguments."""


def parse(
    words: Sequence[str],
    environment: Mapping[str, str],
    family: str,
    read: Read,
    *,
    release: int | None = None,
) -> CommandLine:
    """An unknown `release` is taken to be later than Java 8."""
    modern = release is None or release > 8
    if words and PurePath(words[0]).name in ("java", "javaw"):
        first = option_syntax.variable(environment.get("JDK_JAVA_OPTIONS", "")) if modern else []
        options, command = _launcher([*first, *words[1:]], read, expanding=modern)
    else:
        # A JDK tool, a renamed launcher, or a program that embeds the VM.
        options = [
            word.removeprefix("-J") for word in words[1:] if word.startswith(("-J-", "-X", "-D", "-verbose"))
        ]
        command = [PurePath(word).name for word in words[:1]]
        command += (word for word in words[1:] if not word.startswith(("-J-", "-X", "-D", "-verbose")))
    with_environment = _openj9 if family == "openj9" else _hotspot
    return CommandLine(tuple(with_environment(options, environment, read)), tuple(command))


def is_unread_file(option: str) -> bool:
    return option.startswith("@")


def heap_limit_bytes(options: Sequence[str]) -> int | None:
    """The last -Xmx, unless an unread options file follows it and may override it."""
    known = takewhile(lambda option: not is_unread_file(option), reversed(options))
    return last_size(list(known)[::-1], "-Xmx", "-XX:MaxHeapSize=")


def openj9_default_heap_bytes(options: Sequence[str], machine_bytes: int, container_bytes: int | None) -> int:
    """The limit that OpenJ9 chooses without -Xmx, before it rounds to whole regions."""
    if "-XX:-UseContainerSupport" in options or (container_bytes or 0) >= machine_bytes:
        container_bytes = None
    if share := next(filter(None, map(_RAM_PERCENTAGE.fullmatch, reversed(options))), None):
        return int((container_bytes or machine_bytes) * float(share[1]) / 100)
    chosen = machine_bytes // 4
    if container_bytes:
        chosen = min(
            max(container_bytes // 2, container_bytes - _CONTAINER_RESERVE_BYTES), container_bytes * 3 // 4
        )
    return max(min(chosen, _MAX_DEFAULT_HEAP_BYTES), last_size(options, "-Xms", "-XX:InitialHeapSize=") or 0)


def _launcher(words: list[str], read: Read, *, expanding: bool) -> tuple[list[str], list[str]]:
    options: list[str] = []
    left, value_next = [(word, True) for word in reversed(words)], False
    while left:
        word, expands = left.pop()
        if expanding and expands and word.startswith("@") and word != "@":
            if word.startswith("@@"):
                left.append((word[1:], False))
            elif (text := read(word[1:])) is not None:
                left += ((inner, False) for inner in reversed(list(option_syntax.argument_file(text))))
            else:
                options.append(word)
                value_next = False
        elif value_next:
            options.append(word)
            value_next = False
        elif word.startswith("--module=") or not word.startswith("-"):
            main = word.removeprefix("--module=")
            # If an unread file held the main class, this is one of the program's arguments.
            if any(map(is_unread_file, options)) and not _MAIN_CLASS_OR_JAR.fullmatch(main):
                break
            return options, [main, *(word for word, _ in reversed(left))]
        elif word not in ("-jar", "-m", "--module"):
            options.append(f"-X{word[1:]}" if _OLD_SIZE.match(word) else word)
            value_next = word in WITH_A_VALUE
            expanding &= word != "--disable-@files"
    return options, []


def _hotspot(given: list[str], environment: Mapping[str, str], read: Read) -> list[str]:
    before, after = (
        option_syntax.variable(environment.get(name, "")) for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS")
    )
    options = list(_with_files([*before, *given, *after], "-XX:VMOptionsFile=", option_syntax.variable, read))
    # HotSpot reads the -XX:Flags file before all other options. Its entries omit the -XX: prefix.
    if names := [option.removeprefix(_FLAGS_FILE) for option in options if option.startswith(_FLAGS_FILE)]:
        text = read(name := names[-1])
        options[:0] = (
            [f"@{name}"] if text is None else [f"-XX:{w}" for w in option_syntax.settings_file(text)]
        )
    return options


def _openj9(given: list[str], environment: Mapping[str, str], read: Read) -> list[str]:
    tool, current, older, after = (
        option_syntax.openj9_variable(environment.get(name, ""))
        for name in ("JAVA_TOOL_OPTIONS", "OPENJ9_JAVA_OPTIONS", "IBM_JAVA_OPTIONS", "_JAVA_OPTIONS")
    )
    options = [*tool, *current, *older, *given, *after]
    return list(_with_files(options, "-Xoptionsfile=", option_syntax.openj9_file, read))


def _with_files(
    options: Iterable[str], prefix: str, split: Callable[[str], Iterable[str]], read: Read
) -> Iterator[str]:
    for option in options:
        yield option
        if option.startswith(prefix) and (name := option.removeprefix(prefix)):
            yield from [f"@{name}"] if (text := read(name)) is None else split(text)
