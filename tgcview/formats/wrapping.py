"""Removes what log collectors put before a line: times, and the names of pods, services and processes."""

import re
from collections.abc import Callable
from functools import cache

_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_STAMP = rf"\d{{4}}[-/]\d\d[-/]\d\d[T ]{_TIME}(?:Z| ?[+-]\d\d:?\d\d)?(?: UTC)?"
_SYSLOG_STAMP = rf"[A-Z][a-z]{{2}} [ \d]\d {_TIME}"
_SENDER = r" [\w.-]{1,255} [\w./@-]{1,255}(?:\[\d+\])?:"
_WORDS = r" \d?[A-Z][A-Za-z]*+\d? \w++:"
"""Such as "Application time:" or "1TIDATETIMEUTC Date:", which have the form of a host and a program."""
_LABELS = r' (?:\w{1,30}\[[\w.-]{1,99}\]:|\{\w{1,99}="[^{}\n]{0,999}"\})'
"""Heroku's dyno, or the labels of Loki's logcli."""
_LOG_STREAM = r"(?<=\.\d{6}\+00:00) [a-z][\w.-]{0,99}/[\w./-]{1,400}"
"""As `aws logs tail` names it."""
_SYSLOG_5424 = (
    r"<\d{1,3}>1 \S{20,35}( \S{1,255} \S{1,48} \S{1,128}) \S{1,32} (?:-|(?:\[[^\]\n]{1,999}\]){1,9})"
)
_STERN = r"[a-z][a-z\d-]{0,250}-[b-df-hj-np-tv-xz24-9]{5,10}-[b-df-hj-np-tv-xz24-9]{5} [a-z][a-z\d-]{0,62}"
"""A Deployment's pod and its container. Kubernetes makes the two ends of the name from these characters."""
_ORIGIN = r"(?:\[pod/[\w./-]{1,600}\]|[a-z][\w.-]{0,255} +\|) "
_STAMPED = (
    rf"(?:{_STAMP}(?: std(?:out|err) [FP]| \[APP/[\w/-]{{1,255}}\] (?:OUT|ERR)"
    rf"|{_LABELS}|{_LOG_STREAM}|(?!{_WORDS}){_SENDER}|:)?"
    rf"|\[(?:{_STAMP}|{_TIME})\]|{_SYSLOG_STAMP}(?:{_SENDER})?|{_TIME})"
)
# A bare name before a bar is a Compose service only with its replica number: -Xtgc tables have bars too.
_ONE_PREFIX = (
    rf"(?=\[pod/|[\w.-]{{1,255}}[-_]\d+ +\|){_ORIGIN}|(?:{_STAMPED}|{_SYSLOG_5424}|{_STERN})(?:[ \t]|$)"
)
_DATE_ALONE = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,9})?$"
"""As above a thread dump."""
_PREFIXES = rf"(?:(?!{_DATE_ALONE})(?:{_ONE_PREFIX})){{1,4}}"
_JVM_DATE = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.,]\d{3}[+-]\d{4}"
_JVM_STAMP = rf"(?:\[{_JVM_DATE}\](?! \[)|{_JVM_DATE}:)(?![ \t]*+<)"
"""HotSpot's own `time` decoration, or its date stamp before Java 9."""
_SURE_PREFIXES = rf"(?:(?!{_JVM_STAMP}|{_DATE_ALONE})(?:{_ONE_PREFIX})){{1,4}}+"
_WRAPPED = re.compile(_SURE_PREFIXES, re.MULTILINE)
_PREFIX_IN_TEXT = rf"(?m)\n{_SURE_PREFIXES}"
_SAMPLES = 8
_NAMED = re.compile(
    rf"\[pod/[\w./-]{{1,600}}\](?= )|[a-z][\w.-]{{0,255}}[-_]\d+(?= +\| )"
    rf"|(?:{_STAMP}|{_SYSLOG_STAMP})( \[APP/[\w/-]{{1,255}}\]|{_LABELS}|{_LOG_STREAM}"
    rf"| [\w.-]{{1,255}} [\w./@-]{{1,255}}\[\d+\](?=:))|{_SYSLOG_5424}|{_STERN}(?= |$)"
)
_compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)
"""For the patterns that a plain log does not need, since compiling them takes milliseconds."""


def is_wrapped(text: str, start: int = 0) -> bool:
    """Whether the line that begins at `start` is."""
    return _WRAPPED.match(text, start) is not None


def seems_wrapped(text: str) -> bool:
    """Looks at a few lines only, so that a plain log costs nothing."""
    places = range(0, len(text), len(text) // _SAMPLES + 1)
    return any(is_wrapped(text, text.rfind("\n", 0, place) + 1) for place in places)


def unwrap_lines(text: str) -> str:
    """Gives as many lines as it gets. A date that HotSpot itself may have written stays."""
    return _compiled(_PREFIX_IN_TEXT).sub("\n", "\n" + text)[1:]


def without_any_prefixes(text: str) -> str:
    """Also without those that may be HotSpot's own dates."""
    prefixed = seems_wrapped(text) or re.search(rf"(?m)^\[?{_JVM_DATE}[\]:] (?!\d+[.,]\d)", text[:8192])
    return "\n".join(map(without_prefixes, text.split("\n"))) if prefixed else text


def without_prefixes(line: str) -> str:
    prefixes = _compiled(_PREFIXES).match(line)
    return line[prefixes.end() :] if prefixes else line


def origin(line: str) -> str:
    """The pod, service or process that a line's prefix names, if it names one."""
    match = _NAMED.match(line)
    return match[1] or match[2] or match[0] if match else ""


def without_one_prefix(line: str) -> str:
    prefix = _compiled(_ONE_PREFIX).match(line)
    return line[prefix.end() :] if prefix else line
