# cython: annotation_typing=False, infer_types=True
"""Compiled: reads the words, numbers and sizes of one line."""

_MAX_DIGITS, _LARGEST = 18, 10**17
_POWERS_OF_TEN = [10.0**n for n in range(_MAX_DIGITS)]
_MAX_BYTES = 2.0**50
_ZERO, _POINT, _COMMA, _SPACE, _CLOSING = b"0., ]"
_IS_BRACKET = bytes(letter in b"[]\n" for letter in range(256))
_IS_MARK = bytes(letter in b"[](-TDA\n" for letter in range(256))
"""The characters at which a part of the log may begin, and the line end."""


class Cursor:
    """A place in one line of a text: `start <= at <= end`.

    `text[end]` is the line end, which stops every loop that goes forward. A figure that is not there is -1.
    """

    def __init__(self) -> None:
        self.load("\n", b"\n")
        self.begin(0, 0)

    def load(self, text: str, encoded: bytes) -> None:
        """`encoded` has a byte for each character. Compiled loops index it several times faster than the text."""
        if len(encoded) != len(text):
            raise ValueError("The bytes are not those of the text.")
        self.text, self._encoded, self.letters = text, encoded, encoded

    def begin(self, start: int, end: int) -> None:
        self.start, self.at, self.end = start, start, end

    def is_indented(self) -> bool:
        return self.letters[self.start] == _SPACE

    def has(self, word: str, at: int) -> bool:
        """Whether the line has the word from `at` on."""
        return self.text.find(word, at, self.end) >= 0

    def flat_end(self) -> int:
        """The next closing bracket, or -1 if an opening one or the line end comes first."""
        is_bracket, letters, at = _IS_BRACKET, self.letters, self.at
        while not is_bracket[letters[at]]:
            at += 1
        return at if letters[at] == _CLOSING else -1

    def next_mark(self, at: int) -> int:
        is_mark, letters = _IS_MARK, self.letters
        # Before a digit, a dash or a T is only part of a date.
        while not is_mark[letters[at]] or (letters[at] in b"-T" and 0 <= letters[at + 1] - _ZERO <= 9):
            at += 1
        return at

    def take(self, word: bytes) -> bool:
        if not self._is_at(word, self.at):
            return False
        self.at += len(word)
        return True

    def follows(self, word: bytes, at: int) -> bool:
        """Whether the line before `at` ends with the word."""
        return at - len(word) >= self.start and self._is_at(word, at - len(word))

    def skip_past(self, word: bytes) -> bool:
        """Moves to the end of the word, if the rest of the line has it."""
        for at in range(self.at, self.end):
            if self._is_at(word, at):
                self.at = at + len(word)
                return True
        return False

    def skip_spaces(self) -> None:
        while self.letters[self.at] == _SPACE:
            self.at += 1

    def is_digit(self, at: int) -> bool:
        return self.start <= at < self.end and 0 <= self.letters[at] - _ZERO <= 9

    def number(self, scale: float) -> float:
        """The next number times `scale`. It may follow spaces, and have the decimal comma of the JVM's locale."""
        self.skip_spaces()
        begin, decimals = self.at, 0
        value = self._more_digits(0)
        if self.at > begin and self._is_decimal_mark(self.at) and self.is_digit(self.at + 1):
            self.at = fraction = self.at + 1
            value = self._more_digits(value)
            decimals = self.at - fraction
        return value * scale / _POWERS_OF_TEN[decimals] if 0 < self.at - begin <= _MAX_DIGITS else -1.0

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

    def size_after(self, word: bytes) -> int:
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
        if at < self.start or at + count > self.end:
            return -1
        value = 0
        for place in range(at, at + count):
            if not 0 <= (digit := self.letters[place] - _ZERO) <= 9:
                return -1
            value = value * 10 + digit
        return value

    def _more_digits(self, value: int) -> int:
        """Appends those at the cursor, as far as they fit."""
        letters, at = self.letters, self.at
        while 0 <= (digit := letters[at] - _ZERO) <= 9:
            value, at = value * 10 + digit if value < _LARGEST else value, at + 1
        self.at = at
        return value

    def _is_at(self, word: bytes, at: int) -> bool:
        """The word is not empty, and has no line end."""
        return self.letters[at] == word[0] and (len(word) == 1 or self._encoded.startswith(word, at))

    def _is_decimal_mark(self, at: int) -> bool:
        return self.letters[at] == _POINT or self.letters[at] == _COMMA
