"""Parses Java properties as the attach API writes them: one a line, with no continuation lines."""

import re

_LINE = re.compile(r"^(?![#!])((?:[^\\=\n]|\\.)++)=(.*?)\r?$", re.M)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|(.))")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


def parse_properties(data: bytes) -> dict[str, str]:
    return {_unescaped(key): _unescaped(value) for key, value in _LINE.findall(data.decode("latin-1"))}


def _unescaped(text: str) -> str:
    units = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else _CONTROLS.get(m[2], m[2]), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
