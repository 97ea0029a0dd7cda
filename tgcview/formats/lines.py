"""Bytes to whole lines, and the wrapping that log collectors put around a line."""

import codecs
import io
import re

import msgspec

from tgcview.errors import TgcviewError

MAX_LINE = 16 << 20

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
_PREFIX = re.compile(rf"^(?:{_ONE_PREFIX.pattern}){{1,4}}", re.MULTILINE)
_NAMED = re.compile(
    rf"\[pod/[\w./-]{{1,600}}\](?= )|[a-z][\w.-]{{0,255}}[-_]\d+(?= +\| )"
    rf"|(?:{_STAMP}|{_SYSLOG_STAMP})( \[APP/[\w/-]{{1,255}}\]| [\w.-]{{1,255}} [\w./@-]{{1,255}}\[\d+\](?=:))"
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}m")


class _DockerLine(msgspec.Struct):
    log: str


class Lines:
    """Gives text that ends at a line end, however the bytes were split."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder("utf-8")("replace"), translate=True
        )
        self._partial: list[str] = []
        self._partial_length = 0

    @property
    def partial(self) -> str:
        """What has come since the last line end."""
        return "".join(self._partial)

    def feed(self, data: bytes, final: bool = False) -> str:
        # A file truncated under a writer that keeps its offset is padded with NULs, and
        # text copied from a web page has no-break spaces.
        text = self._decoder.decode(data, final).replace("\ufeff", "").replace("\xa0", " ")
        if "\0" in text:  # Many times faster than a replace that finds nothing.
            text = text.replace("\0", "")
        end = text.rfind("\n") + 1
        if self._partial_length + (text.find("\n") if end else len(text)) > MAX_LINE:
            raise TgcviewError(
                f"{self._name} has a line of more than {MAX_LINE >> 20} MiB. Is this a GC log?"
            )
        if not end:
            self._partial.append(text)
            self._partial_length += len(text)
            return ""
        whole = self.partial + text[:end]
        self._partial, self._partial_length = [text[end:]], len(text) - end
        return _COLOUR.sub("", whole) if "\x1b" in whole else whole

    def take_partial(self) -> str:
        partial, self._partial, self._partial_length = self.partial, [], 0
        return partial


def has_prefix(text: str) -> bool:
    return _PREFIX.match(text) is not None


def origin(line: str) -> str:
    """The pod, service or process that a line's prefix names, if it names one."""
    match = _NAMED.match(line)
    return match[1] or match[0] if match else ""


def without_prefixes(text: str) -> str:
    return _PREFIX.sub("", text)


def without_one_prefix(line: str) -> str:
    prefix = _ONE_PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


def unwrapped(line: str) -> str:
    """The line that Docker's json-file driver has put in an object, or the line as it is."""
    if line.startswith('{"log":'):
        try:
            return msgspec.json.decode(line, type=_DockerLine).log.replace("\n", "")
        except (msgspec.MsgspecError, RecursionError):
            pass
    return line
