"""Corrects the options parsed from a JVM's command line with those in its counters, which are authoritative.

The counters hold them as one truncated, space-separated string, so the parsed options supply the word
boundaries and the truncated tail.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from tgcview.sources.jvm.arguments import WITH_A_VALUE, CommandLine, is_unread_file

_CUT_AT_BYTES = 1024
_NEXT_OPTION = re.compile(
    r" (?=-(?:[XD]|-\w|agent|javaagent|verbose|(?:en|dis)able|[ed]s?a\b)|(?:exit|abort|vfprintf)(?: |$))|$"
)
"""The last three are the hooks that a program passes to a JVM that it embeds."""
_NOT_IN_COUNTERS = re.compile(
    r"(?:-cp|-classpath|--class-path|-Djava\.class\.path|-Dsun\.java\.command|-XX:VMOptionsFile)=.*"
    r"|-(?:server|client|d64|-?show-?version|Xdiag|-disable-@files)",
    re.DOTALL,
)
_RESPELLED = {"-verbosegc": "-verbose:gc", "-noverify": "-Xverify:none", "-p": "--module-path"}


def corrected_by_counters(parsed: CommandLine, texts: Mapping[str, str]) -> CommandLine:
    if (vm_args := texts.get("java.rt.vmArgs")) is None:
        return parsed
    settings = re.split(r" (?=[+-][A-Z]|[A-Z]\w+=)", texts.get("java.rt.vmFlags", ""))
    text = " ".join(filter(None, [*(f"-XX:{word}" for word in settings if word), vm_args]))
    command = parsed.command
    # An argument file may have held the main class too.
    if any(map(is_unread_file, parsed.options)) and (main := texts.get("sun.rt.javaCommand")):
        command = command if main == _decoded(" ".join(command)) else tuple(main.split(" "))
    limits = re.findall(r"-XX:PerfMaxStringConstLength=(\d{1,9})\b", " ".join([*parsed.options, text]))
    cut = len(vm_args.encode()) >= (int(limits[-1]) if limits else _CUT_AT_BYTES)
    return CommandLine(_options(parsed.options, text, cut=cut), command)


def _options(parsed: tuple[str, ...], text: str, *, cut: bool) -> tuple[str, ...]:
    expected = list(_after_launcher(parsed))
    joined = _decoded(" ".join(expected))
    if joined == text or (cut and joined.startswith(text.rstrip("\ufffd"))):
        return parsed
    found = list(_split(text, expected, cut=cut))
    if not cut:
        return tuple(found)
    blocks = SequenceMatcher(None, found, expected, autojunk=False).get_matching_blocks()
    return (*found, *expected[max((b.b + b.size for b in blocks if b.size), default=0) :])


def _after_launcher(options: Sequence[str]) -> Iterator[str]:
    words = iter(options)
    for word in words:
        option = _RESPELLED.get(word, word) + (f"={next(words, '')}" if word in WITH_A_VALUE else "")
        if not _NOT_IN_COUNTERS.fullmatch(option):
            yield option


def _split(text: str, expected: Sequence[str], *, cut: bool) -> Iterator[str]:
    """If the text was truncated, its last option may be partial and is left out."""
    spaced = {_decoded(option): option for option in expected if " " in option or not option.isascii()}
    while text:
        if cut and any(known.startswith(text.rstrip("\ufffd")) for known in spaced):
            return
        whole = (len(known) for known in spaced if f"{text} ".startswith(f"{known} "))
        following = _NEXT_OPTION.search(text, max(whole, default=0))
        end = following.start() if following else len(text)
        if end < len(text) or not cut:
            yield spaced.get(text[:end], text[:end])
        text = text[end + 1 :]


def _decoded(text: str) -> str:
    """Decodes the way the counters' strings are decoded, so that the two can be compared."""
    return os.fsencode(text).decode(errors="replace")
