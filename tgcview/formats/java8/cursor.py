# cython: annotation_typing=False, infer_types=True
"""Compiled: reads the words, numbers and sizes of one line."""

_MAX_DIGITS = 18
_MAX_BYTES = 2.0**50


class Cursor:
    """`start <= at <= end`, and `text[end]` is the line end, which stops every loop that goes forward.

    A figure that is not there is -1.
    """

    def __init__(self) -> None:
        self.text = "\n"
        self.start = self.at = self.end = 0

    def take(self, word: str) -> bool:
        # Compiled, such a loop is several times faster than startswith.
        at = self.at
        for letter in word:
            if self.text[at] != letter:
                return False
            at += 1
        self.at = at
        return True

    def follows(self, word: str, at: int) -> bool:
        """Whether the text before `at` ends with the word."""
        at -= len(word)
        if at < self.start:
            return False
        for letter in word:
            if self.text[at] != letter:
                return False
            at += 1
        return True

    def skip_past(self, word: str) -> bool:
        """Moves to the end of the word, if the rest of the line has it."""
        found = self.text.find(word, self.at, self.end)
        if found >= 0:
            self.at = found + len(word)
        return found >= 0

    def skip_spaces(self) -> None:
        while self.text[self.at] == " ":
            self.at += 1

    def is_digit(self, at: int) -> bool:
        return self.start <= at < self.end and "0" <= self.text[at] <= "9"

    def number(self, scale: float) -> float:
        """The next number times `scale`. It may follow spaces, and have the decimal comma of the JVM's locale."""
        self.skip_spaces()
        text, at, value, divisor, in_fraction = self.text, self.at, 0.0, 1.0, False
        while True:
            letter = text[at]
            if "0" <= letter <= "9":
                value = value * 10 + (ord(letter) - 48)
                if in_fraction:
                    divisor *= 10
            elif letter in ".," and at > self.at and not in_fraction and self.is_digit(at + 1):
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
        if at < end and self.is_digit(at - 2) and self.text[at - 1] in ".,":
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
            value = value * 10 + (ord(self.text[place]) - 48)
        return value
