"""Figures as people read them. An unknown figure is a dash, never zero."""

import re
from collections.abc import Sequence

ABSENT = "–"
_SIZES = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")


def _three_digits(value: float) -> str:
    magnitude = abs(value)
    return f"{value:,.0f}" if magnitude >= 99.95 else f"{value:.{1 if magnitude >= 9.995 else 2}f}"


def size(value: float | None) -> str:
    if value is None:
        return ABSENT
    step = 0
    while abs(value) >= 999.5 and step < len(_SIZES) - 1:
        value /= 1024
        step += 1
    return (
        f"{value:.0f} {_SIZES[step]}"
        if step == 0 or value % 1 == 0
        else f"{_three_digits(value)} {_SIZES[step]}"
    )


def change(value: float | None) -> str:
    """A difference in bytes, with its sign."""
    if value is None:
        return ABSENT
    return f"{'+' if value > 0 else '−'}{size(abs(value))}" if value else "0"


def rate(bytes_per_s: float | None) -> str:
    return ABSENT if bytes_per_s is None else f"{size(bytes_per_s)}/s"


def millis(value: float | None) -> str:
    if value is None:
        return ABSENT
    if value >= 60_000:
        return span(value / 1000)
    if value >= 999.5:
        return f"{_three_digits(value / 1000)} s"
    return f"{value:.3f} ms" if 0 < value < 0.9995 else f"{_three_digits(value)} ms" if value else "0 ms"


def span(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m{rest:02}s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if hours < 48 else f"{hours // 24}d{hours % 24:02}h"


def percent(value: float | None) -> str:
    if value is None:
        return ABSENT
    if 0 < value < 0.005:
        return "<0.01%"
    return f"{value:.{0 if value >= 9.95 or not value else 1 if value >= 0.995 else 2}f}%"


def share(part: float | None, whole: float | None) -> str:
    return percent(100 * part / whole) if part is not None and whole else ABSENT


def count(value: float | None) -> str:
    return ABSENT if value is None else f"{value:,.0f}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def parse_size(text: str) -> int | None:
    """Bytes, from a size as a JVM's options give it: 512m."""
    found = re.fullmatch(r"(\d{1,20})([kmgt]?)", text.lower(), re.ASCII)
    return int(found[1]) << 10 * " kmgt".index(found[2] or " ") if found else None


def last_size(options: Sequence[str], *prefixes: str) -> int | None:
    """The size in the last option that has one of these prefixes, such as -Xmx."""
    texts = (
        option[len(start) :] for option in reversed(options) for start in prefixes if option.startswith(start)
    )
    return next((size for size in map(parse_size, texts) if size is not None), None)
