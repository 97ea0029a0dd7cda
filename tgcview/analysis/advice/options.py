"""Reads and edits a JVM's options."""

import re
from collections.abc import Sequence

from tgcview.analysis.finding import OptionEdit
from tgcview.units import parse_size

MIB = 1 << 20
GIB = 1 << 30


class Editor:
    """A `name` is a pattern for an option up to its value, such as `-Xmx|-XX:MaxHeapSize=`."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.known = bool(arguments)
        """A HotSpot log does not list the options. What is added then has to override them, by coming last."""
        self._before = tuple(arguments)
        self._now = list(arguments)

    def given(self, name: str) -> list[str]:
        return [option for option in self._now if re.match(f"(?:{name})", option)]

    def number(self, name: str) -> int | None:
        """The value of the last such option, which is the one that counts."""
        values = (re.sub(f"^(?:{name})", "", option) for option in reversed(self.given(name)))
        return next(
            (int(v, 16) if re.fullmatch(r"0x[0-9a-fA-F]+", v) else parse_size(v) for v in values), None
        )

    def enabled(self, flag: str) -> bool | None:
        """Whether -XX:+flag or -XX:-flag comes last. None without either."""
        return next((option[4] == "+" for option in reversed(self.given(f"-XX:[+-]{flag}$"))), None)

    def remove(self, name: str) -> None:
        gone = self.given(name)
        self._now = [option for option in self._now if option not in gone]

    def set(self, option: str, name: str | None = None) -> None:
        """Adds the option, in place of those with this name."""
        name = name or f"{re.escape(option)}$"
        if self.given(name)[-1:] != [option]:
            self.remove(name)
            self._now.append(option)

    def set_flag(self, flag: str, on: bool = True) -> None:
        self.set(f"-XX:{'+' if on else '-'}{flag}", f"-XX:[+-]{flag}$")

    def set_value(self, flag: str, value: object) -> None:
        self.set(f"-XX:{flag}={value}", f"-XX:{flag}=")

    def result(self) -> OptionEdit | None:
        add = tuple(option for option in self._now if option not in self._before)
        remove = tuple(dict.fromkeys(option for option in self._before if option not in self._now))
        return OptionEdit(add, remove) if add or remove else None


def rounded_up(size_bytes: float) -> int:
    """To a size that someone would type."""
    step = _step(size_bytes)
    return -(-int(size_bytes) // step) * step


def rounded_down(size_bytes: float) -> int:
    step = max(MIB, _step(size_bytes) // 2)
    return int(size_bytes) // step * step


def _step(size_bytes: float) -> int:
    return max(MIB, 1 << max(0, int(size_bytes).bit_length() - 4))


def spelled(size_bytes: int) -> str:
    """In whole MiB, rounded down, since an -Xms over the -Xmx stops the VM from starting."""
    mib = max(1, size_bytes // MIB)
    return f"{mib // 1024}g" if mib % 1024 == 0 else f"{mib}m"
