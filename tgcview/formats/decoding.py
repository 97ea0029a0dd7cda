"""Turns text in any encoding into UTF-8. A byte order mark decides, and otherwise --encoding."""

import codecs
import re
from importlib import import_module

import webencodings

from tgcview.errors import TgcviewError

_CODE_PAGE = re.compile(r"(?:x-)?(?:ibm|cp|ccsid)?[-_ ]?(\d{2,5})", re.ASCII | re.IGNORECASE)


def encoding_named(name: str | None) -> webencodings.Encoding:
    """Takes the names of Python, the web and IBM."""
    if name is None:
        return webencodings.UTF8
    import_module("ebcdic")  # Registers the code pages that Python lacks, such as z/OS's 1047.
    page = _CODE_PAGE.fullmatch(name.strip())
    try:
        if known := webencodings.lookup(name):
            return known
        codec = codecs.lookup(f"cp{int(page[1]):03}" if page else name)
        b"text".decode(codec.name, "replace")  # Refuses codecs that give no text, such as base64.
    except (LookupError, ValueError):
        raise TgcviewError(
            f"'{name}' is not an encoding. Try IBM-1047, cp500, utf-16le or windows-1252."
        ) from None
    return webencodings.Encoding(name, codec)


class Decoder:
    def __init__(self, name: str, encoding: str | None) -> None:
        self._name = name
        self._decoder = webencodings.IncrementalDecoder(encoding_named(encoding))
        self._start = b""

    @property
    def converts(self) -> bool:
        return self._decoder.encoding not in (None, webencodings.UTF8)

    def feed(self, data: bytes) -> bytes:
        """UTF-8 passes through untouched, but for its byte order mark."""
        if self._decoder.encoding is webencodings.UTF8:
            return data
        self._start += data if self._decoder.encoding is None else b""
        try:
            text = self._decoder.decode(data)
        except UnicodeError as error:
            raise TgcviewError(f"{self._name} does not fit --encoding: {error}.") from None
        if self._decoder.encoding is webencodings.UTF8:
            data, self._start = self._start.removeprefix(codecs.BOM_UTF8), b""
            return data
        # z/OS ends a line with NEL.
        return text.replace("\x85", "\n").encode(errors="replace")
