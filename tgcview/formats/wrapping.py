"""Removes what log collectors put around a line: prefixes, and Docker's JSON."""

import re

import msgspec

_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_STAMP = rf"\d{{4}}[-/]\d\d[-/]\d\d[T ]{_TIME}(?:Z| ?[+-]\d\d:?\d\d)?(?: UTC)?"
_SYSLOG_STAMP = rf"[A-Z][a-z]{{2}} [ \d]\d {_TIME}"
_SENDER = r" [\w.-]{1,255} [\w./@-]{1,255}(?:\[\d+\])?:"
_ORIGIN = r"(?:\[pod/[\w./-]{1,600}\]|[a-z][\w.-]{0,255} +\|) "
_STAMPED = (
    rf"(?:{_STAMP}(?: std(?:out|err) [FP]| \[APP/[\w/-]{{1,255}}\] (?:OUT|ERR)|{_SENDER}|:)?"
    rf"|\[(?:{_STAMP}|{_TIME})\]|{_SYSLOG_STAMP}(?:{_SENDER})?|{_TIME})"
)
# A bare name before a bar is a Compose service only with its replica number: -Xtgc tables have bars too.
_ONE_PREFIX = re.compile(rf"(?=\[pod/|[\w.-]{{1,255}}[-_]\d+ +\|){_ORIGIN}|{_STAMPED}(?:[ \t]|$)")
PREFIXES = rf"(?:{_ONE_PREFIX.pattern}){{1,4}}"
_PREFIXES = re.compile(PREFIXES)
_NAMED = re.compile(
    rf"\[pod/[\w./-]{{1,600}}\](?= )|[a-z][\w.-]{{0,255}}[-_]\d+(?= +\| )"
    rf"|(?:{_STAMP}|{_SYSLOG_STAMP})( \[APP/[\w/-]{{1,255}}\]| [\w.-]{{1,255}} [\w./@-]{{1,255}}\[\d+\](?=:))"
)


class _DockerLine(msgspec.Struct):
    log: str


def unwrap(line: str) -> str:
    return without_json(without_prefixes(line))


def without_prefixes(line: str) -> str:
    prefixes = _PREFIXES.match(line)
    return line[prefixes.end() :] if prefixes else line


def origin(line: str) -> str:
    """The pod, service or process that a line's prefix names, if it names one."""
    match = _NAMED.match(line)
    return match[1] or match[0] if match else ""


def without_one_prefix(line: str) -> str:
    prefix = _ONE_PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


def without_json(line: str) -> str:
    """The text of a line from Docker's json-file driver. Any other line is returned unchanged."""
    if line.startswith('{"log":'):
        try:
            return msgspec.json.decode(line, type=_DockerLine).log.replace("\n", "")
        except (msgspec.MsgspecError, RecursionError):
            pass
    return line
