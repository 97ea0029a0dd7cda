"""Splits option files and environment variables into words. Each has its own quoting rules."""

import re
from collections.abc import Iterator

_WORD = re.compile(r"""(?:"[^"]*+"?|'[^']*+'?|[^\s"'])++""", re.ASCII)
_QUOTED = re.compile(r""""([^"]*+)"?|'([^']*+)'?""")
_SETTING = re.compile(r"""#.*|((?:"[^"\n]*+"?|'[^'\n]*+'?|[^\s"'])++)""", re.ASCII)
_ARGUMENT_PART = re.compile(
    r"""(?P<quote>["'])(?P<quoted>(?:\\[\r\n][ \t\f\r\n]*+|\\.|(?!(?P=quote))[^\r\n])*+)(?P=quote)?"""
    r"""|(?P<comment>[^ \t\f\r\n"'#]*+#[^\r\n]*+[ \t\f\r\n]*+)|(?P<plain>[^ \t\f\r\n"'#]++)|[ \t\f\r\n]++"""
)
_ESCAPE = re.compile(r"\\(?:[\r\n][ \t\f\r\n]*|(.))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}
_OPENJ9_WORD = re.compile(r'(?:\\"|""|"(?:\\"|""|[^"])*+"?|[^ ])++')
_OPENJ9_QUOTE = re.compile(r'\\(")|"(")|"')
_OPENJ9_LINE = re.compile(r'(?:\\"|"(?:\\"|[^"])*+"?|[ \t]++(?!-)|[^ \t])++')


def variable(text: str) -> list[str]:
    """For the launcher's and HotSpot's environment variables, and -XX:VMOptionsFile. There are no comments."""
    return [_unquoted(word) for word in _WORD.findall(text)]


def settings_file(text: str) -> list[str]:
    """HotSpot's -XX:Flags. A line end closes a quote."""
    return [_unquoted(word) for word in _SETTING.findall(text) if word]


def argument_file(text: str) -> Iterator[str]:
    """The launcher's @file. A line end closes a quote, and a backslash escapes only inside quotes.

    A # begins a comment even in the middle of a word, and discards the word's unquoted text before it.
    """
    word: str | None = None
    for part in _ARGUMENT_PART.finditer(text):
        if part["quote"]:
            word = (word or "") + _ESCAPE.sub(lambda m: _CONTROLS.get(m[1], m[1] or ""), part["quoted"])
        elif part["plain"]:
            word = (word or "") + part["plain"]
        elif part["comment"]:
            word = word or None
        elif word is not None:
            yield word
            word = None
    if word:
        yield word


def openj9_variable(text: str) -> list[str]:
    """Only a space separates, and only a double quote quotes."""
    return [_OPENJ9_QUOTE.sub(r"\1\2", word) for word in _OPENJ9_WORD.findall(text)]


def openj9_file(text: str) -> Iterator[str]:
    """-Xoptionsfile. Only a whole line can be a comment, and a space ends an option only before a dash."""
    text = re.sub(r"(?m)^#.*", "", re.sub(r"\r\n?", "\n", text))
    for line in re.sub(r"(?<![ \t])[ \t]*+\\\n\s*+", "", text).split("\n"):
        for word in _OPENJ9_LINE.findall(line.strip(" \t")):
            yield re.sub(r'\\(")|"', r"\1", word)


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda found: found[1] or found[2] or "", word)
