# cython: annotation_typing=False, infer_types=True
"""Compiled: reads the words, numbers and sizes of one line."""

_MAX_DIGITS = 18
_MAX_BYTES = 2.0**50
_ZERO, _POINT, _COMMA, _SPACE = b"0., "
_IS_MARK = bytes(letter in b"[](-TDA\n" for letter in range(256))
"""The characters at which a part of the log may begin, and the line end."""


class Cursor:
    """`0 <= at <= end`, and `text[end]` is the line end, which stops every loop that goes forward.

    A figure that is not there is -1.
    """

    def __init__(self) -> None:
        self.begin("\n")

    def begin(self, line: str) -> None:
        self.text, self.at, self.end = line, 0, len(line) - 1
        # One byte for each character. Compiled loops index these several times faster than the text.
        self._encoded = line.encode("ascii") if line.isascii() else line.encode("latin-1", "replace")
        self._bytes = self._encoded

    def next_mark(self, at: int) -> int:
        is_mark, letters = _IS_MARK, self._bytes
        while not is_mark[letters[at]]:
            at += 1
        return at

    def take(self, word: str) -> bool:
        at = self.at
        for letter in word:
            if self._bytes[at] != ord(letter):
                return False
            at += 1
        self.at = at
        return True

    def follows(self, word: str, at: int) -> bool:
        """Whether the text before `at` ends with the word."""
        at -= len(word)
        if at < 0:
            return False
        for letter in word:
            if self._bytes[at] != ord(letter):
                return False
            at += 1
        return True

    def skip_past(self, word: str) -> bool:
        """Moves to the end of the word, if the rest of the line has it."""
        found = self.text.find(word, self.at)
        if found >= 0:
            self.at = found + len(word)
        return found >= 0

    def skip_spaces(self) -> None:
        while self._bytes[self.at] == _SPACE:
            self.at += 1

    def is_digit(self, at: int) -> bool:
        return 0 <= at < self.end and 0 <= self._bytes[at] - _ZERO <= 9

    def number(self, scale: float) -> float:
        """The next number times `scale`. It may follow spaces, and have the decimal comma of the JVM's locale."""
        self.skip_spaces()
        at, value, divisor, in_fraction = self.at, 0.0, 1.0, False
        while True:
            if 0 <= (digit := self._bytes[at] - _ZERO) <= 9:
                value = value * 10 + digit
                if in_fraction:
                    divisor *= 10
            elif at > self.at and not in_fraction and self._is_decimal_mark(at) and self.is_digit(at + 1):
                in_fraction = True
            else:
                break
            at += 1
        length, self.at = at - self.at, at
        return value * scale / divisor if 0 < length <= _MAX_DIGITS else -1.0

    def integer(self) -> int:
        return int(self.number(1))

    def size(self) -> int:
        """In bytes, from 512K or 1.5G."""
        value, unit = self.number(1), self.text[self.at]
        shift = 10 if unit == "K" else 20 if unit == "M" else 30 if unit == "G" else 0 if unit == "B" else -1
        if value < 0 or shift < 0 or (value := value * (1 << shift)) > _MAX_BYTES:
            return -1
        self.at += 1
        return int(value)

    def size_after(self, word: str) -> int:
        return self.size() if self.take(word) else -1

    def number_start(self, end: int) -> int:
        """Where the number begins that ends at `end`."""
        at = end
        while self.is_digit(at - 1):
            at -= 1
        if at < end and self.is_digit(at - 2) and self._is_decimal_mark(at - 1):
            at -= 1
            while self.is_digit(at - 1):
                at -= 1
        return at

    def digits(self, at: int, count: int) -> int:
        """A number of fixed width."""
        value = 0
        for place in range(at, at + count):
            if not self.is_digit(place):
                return -1
            value = value * 10 + (self._bytes[place] - _ZERO)
        return value

    def _is_decimal_mark(self, at: int) -> bool:
        return self._bytes[at] == _POINT or self._bytes[at] == _COMMA
